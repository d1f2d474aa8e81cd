#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/guarded.hpp"
#include "tools/check/case.hpp"
#include "tools/compare/comparer.hpp"
#include "tools/compare/sizes.hpp"
#include "tools/dump/dump_file.hpp"
#include "tools/random_inputs.hpp"

namespace mortise::host {
namespace {

// How often two tensors of scores agree on the best entries of their last axis.
struct Agreement {
  size_t rows = 0;
  size_t same_best = 0;
  double shared = 0;  // The sum over rows of the share of the best k that both have.

  void Add(const Tensor& got, const Tensor& wanted, size_t k) {
    if (got.type != wanted.type || !got.type.is_plannable() || !IsApproximate(got.data_type()) || got.shape().empty() ||
        got.shape().back() < 2)
      return;
    const auto width = static_cast<size_t>(got.shape().back());
    k = std::min(k, width);
    const auto best = [&](const std::vector<double>& scores, size_t row) {
      std::vector<size_t> order(width);
      std::ranges::iota(order, row * width);
      const auto rank = [&](size_t i) { return std::pair(std::isnan(scores[i]) ? HUGE_VAL : -scores[i], i); };
      std::ranges::partial_sort(order, order.begin() + k, {}, rank);
      order.resize(k);
      return order;
    };
    const std::vector<double> a = DoublesOf(got);
    const std::vector<double> b = DoublesOf(wanted);
    for (size_t row = 0; row < got.size() / width; ++row, ++rows) {
      const std::vector<size_t> ours = best(a, row);
      const std::vector<size_t> theirs = best(b, row);
      same_best += ours[0] == theirs[0] ? 1 : 0;
      shared +=
          static_cast<double>(std::ranges::count_if(ours, [&](size_t i) { return std::ranges::contains(theirs, i); })) /
          static_cast<double>(k);
    }
  }
};

bool IsAllNan(const Tensor& tensor) {
  return tensor.type.is_plannable() && IsApproximate(tensor.data_type()) && tensor.size() > 0 &&
         std::isnan(Summarize(tensor).min);
}

std::vector<std::string> NamesOf(const std::vector<const Node*>& nodes) {
  return nodes | std::views::transform(&Node::name) | std::ranges::to<std::vector>();
}

// As --input_shape takes them.
std::string ShapesText(const std::vector<Port>& ports, const std::vector<Tensor>& inputs) {
  return Join(std::views::zip(ports, inputs), ";", [](const auto& pair) {
    const auto& [port, input] = pair;
    return StrCat(port.name, ":", Join(input.type.shape.value_or(Shape()), ",", std::identity()));
  });
}

Settings SubjectSettings(Settings settings, const std::string& store) {
  settings.names("prefer").insert(settings.names("prefer").begin(), store);
  settings.is_on("fall_back") = false;
  return settings;
}

// Even as a last resort, the store would take a function that the others run only once it is split twice. So it is left
// out of the reference if the others can do without it.
Settings IndependentSettings(Session& session, const CompareOptions& options) {
  Settings with_store = ReferenceSettings(*session.registry(), options.reference, options.store);
  Settings without = Without(with_store, options.store);
  const Status status = Consume(Guarded([&] { session.With(without)->executable(0); }));
  return status.ok() ? std::move(without) : std::move(with_store);
}

class StoreComparer final : public Comparer {
 public:
  StoreComparer(Session& session, CompareOptions options)
      : options_(std::move(options)),
        source_(session.LoadSource()),
        subject_(session, source_, SubjectSettings(session.settings(), options_.store),
                 {.every_task = true, .inputs = true}),
        reference_settings_(IndependentSettings(session, options_)),
        reference_(session, source_, reference_settings_, {.every_node = true, .inputs = true}),
        judge_(source_, subject_.session(), options_.store, reference_settings_, options_.tolerance),
        outputs_(source_.graph.outputs.size()) {}

  void Add(std::vector<Tensor> given) override {
    const std::vector<std::vector<Port>> choices = SizesToTry(subject_.session().desc(), given);
    std::vector<Status> rejections;
    for (const std::vector<Port>& ports : choices) {
      std::vector<Tensor> inputs = given;
      FillRandomInputs(ports, options_.seed, inputs);
      RecordedRun wanted;
      // A model seldom says all that it asks of its open dimensions.
      const Status status = Consume(Guarded([&] { wanted = reference_.Run(inputs); }));
      shapes_ = ShapesText(ports, inputs);
      if (choices.size() > 1) sizes_.push_back({{"shapes", shapes_}, {"skipped", OrNull(status.message())}});
      status.ok() ? CompareRun(inputs, wanted) : rejections.push_back(status);
    }
    if (rejections.size() == choices.size()) ThrowIfFailed(rejections[0]);
    ++samples_;
  }

  Json Report() const override {
    Json rows = Json::array();
    for (const Row& row : rows_) {
      const Node& first = *row.unit.nodes[0];
      Json& entry =
          rows.emplace_back(Json{{"name", first.name},
                                 {"op", Join(row.unit.nodes, "+", [](const Node* node) { return node->op->type; })},
                                 {"nodes", NamesOf(row.unit.nodes)},
                                 {"group", OrNull(row.unit.group)},
                                 {"verdict", row.has_failed ? "failed"
                                             : row.alone    ? "passed"
                                                            : "unchecked"},
                                 {"reason", OrNull(row.alone ? "" : row.why_unchecked)},
                                 {"tolerance", row.tolerance}});
      entry.update(DeviationJson(row.alone.value_or(Deviation())));
      entry["accumulated"] = DeviationJson(row.accumulated);
    }
    Json outputs = Json::array();
    for (const auto& [deviation, agreement] : outputs_) {
      Json& entry = outputs.emplace_back(Json{{"name", source_[source_.graph.outputs[outputs.size()]].name}});
      entry.update(DeviationJson(deviation));
      const auto share = [&](double sum) {
        return agreement.rows > 0 ? Json(sum / static_cast<double>(agreement.rows)) : Json();
      };
      entry.update({{"top_1_agreement", share(static_cast<double>(agreement.same_best))},
                    {"top_k_agreement", share(agreement.shared)}});
    }
    return {{"first_divergence", divergence_}, {"samples", samples_}, {"sizes", sizes_},
            {"top_k", options_.top_k},         {"nodes", rows},       {"outputs", outputs}};
  }

 private:
  void CompareRun(const std::vector<Tensor>& inputs, const RecordedRun& wanted) {
    const RecordedRun got = subject_.Run(inputs);
    const auto pointers =
        inputs | std::views::transform([](const Tensor& input) { return &input; }) | std::ranges::to<std::vector>();
    const size_t gear = CheckInputs(subject_.session().desc(), pointers);
    std::set<const Node*> without_reference;
    for (const Unit& unit : FindUnits(source_, reference_.session().executable(gear)->compiled(), options_.store)) {
      without_reference.insert_range(unit.nodes);
    }
    for (const Unit& unit : FindUnits(source_, subject_.session().executable(gear)->compiled(), options_.store)) {
      const bool has_reference =
          std::ranges::none_of(unit.nodes, [&](const Node* node) { return without_reference.contains(node); });
      Check(unit, has_reference, got.first, wanted.first);
      // A loop's state often starts at zero, where most faults do not show.
      const auto varies = [&](ValueId id) {
        return wanted.last.contains(id) && wanted.last.at(id).data.get() != wanted.first.at(id).data.get();
      };
      if (std::ranges::any_of(unit.outputs, varies)) Check(unit, has_reference, got.last, wanted.last);
    }
    for (size_t i = 0; i < outputs_.size(); ++i) {
      outputs_[i].first.TakeWorst(Measure(got.outputs[i], wanted.outputs[i]));
      outputs_[i].second.Add(got.outputs[i], wanted.outputs[i], options_.top_k);
    }
  }

  struct Row {
    Unit unit;
    std::optional<Deviation> alone;
    Deviation accumulated;
    double tolerance = 0;
    bool has_failed = false;
    std::string why_unchecked;
  };

  void Check(const Unit& unit, bool has_reference, const Values& got, const Values& wanted) {
    const auto [position, is_new] = positions_.try_emplace(unit.nodes, rows_.size());
    if (is_new) rows_.push_back({unit});
    Row& row = rows_[position->second];
    Deviation accumulated;
    for (const ValueId id : unit.outputs) {
      if (got.contains(id) && wanted.contains(id)) accumulated.TakeWorst(Measure(got.at(id), wanted.at(id)));
    }
    row.accumulated.TakeWorst(accumulated);
    if (!has_reference) {
      row.why_unchecked = "no other reference store has it; name a store that does with --reference";
      return;
    }

    std::optional<Judgement> judgement = judge_.Try(unit.nodes, unit.outputs, wanted);
    const bool fails_alone = judgement && !judgement->failure.empty();
    if (!judgement || (!fails_alone && accumulated.relative > judgement->tolerance)) {
      std::optional<Judgement> in_place = judge_.TryInPlace(unit, got);
      if (in_place && (!judgement || !in_place->failure.empty())) judgement = std::move(in_place);
    }
    if (!judgement) {
      row.why_unchecked = "it is random, or did not run";
      return;
    }
    if (judgement->failure.empty() && std::ranges::all_of(judgement->excerpt.outputs | std::views::values, IsAllNan)) {
      row.why_unchecked = "it gives only NaN on these inputs; give others with --input";
      return;
    }
    (row.alone ? *row.alone : row.alone.emplace()).TakeWorst(judgement->deviation);
    row.tolerance = std::max(row.tolerance, judgement->tolerance);
    if (judgement->failure.empty()) return;
    row.has_failed = true;
    if (position->second >= divergent_row_) return;
    divergent_row_ = position->second;
    Finding finding{*std::move(judgement), unit.nodes};
    if (fails_alone) finding = judge_.Narrow(unit, std::move(finding.judgement), wanted);
    Blame(unit, finding, fails_alone);
  }

  void Blame(const Unit& unit, const Finding& finding, bool fails_alone) {
    const Judgement& judgement = finding.judgement;
    const Node* node = finding.suspects.back();
    divergence_ = {{"node", node->name}, {"op", node->op->type}, {"store", options_.store}};
    divergence_.update(DeviationJson(judgement.deviation));
    divergence_.update({{"detail", judgement.failure},
                        {"suspects", NamesOf(finding.suspects)},
                        {"sample", samples_},
                        {"shapes", shapes_},
                        {"fails_alone", fails_alone},
                        {"nodes", NamesOf(judgement.excerpt.nodes)},
                        {"group_nodes", NamesOf(unit.nodes)},
                        {"saved", nullptr}});
    if (options_.failure_directory.empty() || !fails_alone) return;
    const std::filesystem::path folder = absolute(options_.failure_directory) / DumpName(node->name);
    const auto tensors = [](const Values& values) {
      return values | std::views::values | std::ranges::to<std::vector>();
    };
    const Excerpt& excerpt = judgement.excerpt;
    try {
      SaveCase({"", ExportExcerpt(source_, excerpt), {{tensors(excerpt.inputs), tensors(excerpt.outputs)}}}, folder);
      divergence_["saved"] = folder.native();
    } catch (const std::exception& error) {
      subject_.session().registry()->log().Warn("the failing part could not be saved: ", error.what());
    }
  }

  CompareOptions options_;
  Model source_;
  RecordedSession subject_;
  Settings reference_settings_;
  RecordedSession reference_;
  Judge judge_;

  size_t samples_ = 0;
  std::string shapes_;  // Of the run in progress.
  Json sizes_ = Json::array();
  std::vector<Row> rows_;
  std::map<std::vector<const Node*>, size_t> positions_;
  std::vector<std::pair<Deviation, Agreement>> outputs_;
  size_t divergent_row_ = std::numeric_limits<size_t>::max();
  Json divergence_;
};

}  // namespace

std::unique_ptr<Comparer> CompareWithStore(Session& session, CompareOptions options) {
  if (options.store == options.reference) Reject("store '", options.store, "' cannot be its own reference");
  return std::make_unique<StoreComparer>(session, std::move(options));
}

}  // namespace mortise::host
