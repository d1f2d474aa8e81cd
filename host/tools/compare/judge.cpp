#include "tools/compare/judge.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/guarded.hpp"
#include "frontend/onnx_file.hpp"
#include "graph/narrow.hpp"
#include "ops/work.hpp"

namespace mortise::host {
namespace {

// What the nodes make that a later one reads, or that leaves the unit.
std::set<ValueId> OutputsOf(const Unit& unit, size_t begin, size_t end) {
  std::set<ValueId> wanted = unit.outputs;
  for (const Node* later : unit.nodes | std::views::drop(end))
    later->ForEachRead([&](ValueId id) { wanted.insert(id); });
  std::set<ValueId> outputs;
  for (size_t i = begin; i < end; ++i) {
    unit.nodes[i]->ForEachOutput([&](ValueId id) {
      if (wanted.contains(id)) outputs.insert(id);
    });
  }
  return outputs;
}

}  // namespace

Judge::Judge(const Model& source, Session& subject, std::string store, Settings reference, ChosenTolerance tolerance)
    : source_(source),
      subject_(subject),
      store_(std::move(store)),
      reference_(std::move(reference)),
      chosen_(tolerance) {}

std::optional<Excerpt> Judge::Cut(std::span<const Node* const> nodes, const std::set<ValueId>& outputs,
                                  const Values& values) const {
  return CutExcerpt(source_, subject_.executable(0)->model(), nodes, outputs, values);
}

std::optional<Values> Judge::Run(const Excerpt& excerpt, const Settings& settings,
                                 const std::string& wanted_store) const {
  const std::string bytes = ExportExcerpt(source_, excerpt);
  try {
    Session session(subject_.registry(), [&] { return LoadOnnxBytes(bytes); }, [](ModelDesc& /*desc*/) {}, settings);
    const std::vector<Tensor> results =
        session.Run(excerpt.inputs | std::views::values | std::ranges::to<std::vector>());
    const std::shared_ptr<Executable> executable = session.executable(0);
    const StoreId store = executable->stores().Find(wanted_store);
    if (!wanted_store.empty() && !std::ranges::contains(executable->model().graph.nodes, store, &Node::store))
      return std::nullopt;
    return std::views::zip(excerpt.outputs | std::views::keys, results) | std::ranges::to<Values>();
  } catch (const Error& error) {
    if (error.code() != Code::kUnsupported) throw;
    return std::nullopt;
  }
}

Judgement Judge::Assess(Excerpt excerpt, const Values& got) const {
  TypeMap types;
  for (const Values* side : {&excerpt.constants, &excerpt.inputs, &excerpt.outputs}) {
    for (const auto& [id, tensor] : *side) types[id] = tensor.type;
  }
  const std::shared_ptr<Executable> executable = subject_.executable(0);
  double sum_length = 0;
  double permitted = 0;
  for (const Node* node : excerpt.nodes) {
    sum_length += SumLength(executable->model(), *node, types);
    permitted += PermittedError(*node);
  }
  const bool quantizes =
      std::ranges::any_of(excerpt.nodes, [](const Node* node) { return node->Has(Trait::kQuantizes); });

  Judgement result{std::move(excerpt)};
  for (const auto& [id, wanted] : result.excerpt.outputs) {
    const Tensor& given = got.at(id);
    const DataType lowest = LowestType(wanted.data_type(), subject_.settings().text("precision"));
    const double rounding = RoundingTolerance(lowest, sum_length, result.excerpt.nodes.size()) + permitted;
    Tolerance tolerance = chosen_.For(wanted, rounding, SaturationTolerance(result.excerpt, lowest));
    const bool is_same = given.type == wanted.type && given.bytes() == wanted.bytes();
    // A value that lies between two steps may be rounded to either.
    const bool is_right = is_same || (quantizes && BitsOf(wanted.data_type()) == 8 && AreOneStepApart(given, wanted));
    Comparison comparison = is_right ? Comparison() : Compare(given, wanted, tolerance);
    if (comparison.mismatches > 0 && IsApproximate(lowest) && !chosen_.absolute) {
      tolerance.absolute = std::max(tolerance.absolute, Sensitivity(result.excerpt, id, tolerance.relative));
      if (permitted > 0) tolerance.absolute = std::max(tolerance.absolute, SensitivityToBlocks(result.excerpt, id));
      comparison = Compare(given, wanted, tolerance);
    }
    result.deviation.TakeWorst(Measure(given, wanted));
    result.tolerance = std::max(result.tolerance, AllowedDeviation(wanted, tolerance));
    if (comparison.mismatches > 0 && result.failure.empty())
      result.failure = StrCat("in '", source_[id].name, "', ", comparison.description);
  }
  return result;
}

// Where terms cancel, the result says nothing of their size. So the reference shows what roundings of the inputs do.
double Judge::Sensitivity(Excerpt excerpt, ValueId output, double share) const {
  // One random perturbation may by chance leave an element almost unchanged, so several are tried.
  constexpr int kTrials = 8;
  constexpr size_t kElementsForOneTrial = 64;
  const Tensor wanted = excerpt.outputs.at(output);
  const Values inputs = excerpt.inputs;
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): a verdict must be repeatable.
  double largest = 0;
  for (int trial = 0; trial < (wanted.size() < kElementsForOneTrial ? kTrials : 1); ++trial) {
    for (const auto& [id, input] : inputs) excerpt.inputs[id] = Shaken(input, share, random);
    const Status ignored =
        Consume(Guarded([&] {  // A float input may decide a shape or an index. The run then fails when it is perturbed.
          if (const auto moved = Run(excerpt, reference_, ""))
            largest = std::max(largest, MedianDistance(moved->at(output), wanted));
        }));
  }
  return largest;
}

// An outlier costs the rest of its block their digits, and language models have outliers. So the reference shows what
// that does to the nodes that may round their activations.
double Judge::SensitivityToBlocks(const Excerpt& excerpt, ValueId output) const {
  constexpr int kTrials = 8;
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed): a verdict must be repeatable.
  Excerpt shaken = excerpt;
  double largest = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    for (const Node* node : excerpt.nodes) {
      if (PermittedError(*node) == 0 || !excerpt.inputs.contains(node->inputs[0])) continue;
      const ValueId id = node->inputs[0];
      shaken.inputs[id] = ShakenInBlocks(excerpt.inputs.at(id), node->op->Int("block_size", 0), random);
    }
    const std::optional<Values> moved = Run(shaken, reference_, "");
    const double distance = moved ? Measure(moved->at(output), excerpt.outputs.at(output)).absolute : 0;
    if (std::isfinite(distance)) largest = std::max(largest, distance);
  }
  return largest;
}

std::optional<Judgement> Judge::Try(std::span<const Node* const> nodes, const std::set<ValueId>& outputs,
                                    const Values& values) const {
  std::optional<Excerpt> excerpt = Cut(nodes, outputs, values);
  Settings settings = OnlyReferences(*subject_.registry(), store_);
  settings.names("device") = subject_.settings().names("device");
  std::tie(settings.text("precision"), settings.count("threads"), settings.is_on("optimize")) =
      std::tie(subject_.settings().text("precision"), subject_.settings().count("threads"),
               subject_.settings().is_on("optimize"));
  const std::optional<Values> got = excerpt ? Run(*excerpt, settings, store_) : std::nullopt;
  if (!got) return std::nullopt;
  // In a branch within a loop, the values kept of a node need not be those of one iteration.
  const bool is_nested = !std::ranges::contains(source_.graph.nodes, nodes[0], [](const Node& node) { return &node; });
  // A narrow value is kept rounded, while the nodes after it may have read it in float32.
  const bool is_rounded =
      std::ranges::any_of(excerpt->inputs, [](const auto& input) { return IsNarrow(input.second.type); });
  if (is_nested || is_rounded) excerpt->outputs = Run(*excerpt, reference_, "").value_or(excerpt->outputs);
  return Assess(*std::move(excerpt), *got);
}

std::optional<Judgement> Judge::TryInPlace(const Unit& unit, const Values& of_store) const {
  // The store's own inputs were float32, and only their roundings were kept.
  if (unit.is_widened) return std::nullopt;
  std::optional<Excerpt> excerpt = Cut(unit.nodes, unit.outputs, of_store);
  std::optional<Values> wanted = excerpt ? Run(*excerpt, reference_, "") : std::nullopt;
  if (!wanted) return std::nullopt;
  const Values got = std::exchange(excerpt->outputs, *std::move(wanted));
  return Assess(*std::move(excerpt), got);
}

Finding Judge::Narrow(const Unit& unit, Judgement whole, const Values& values) const {
  const auto attempt = [&](size_t begin, size_t end) {
    return Try(std::span(unit.nodes).subspan(begin, end - begin), OutputsOf(unit, begin, end), values);
  };
  const auto fails = [&](size_t begin, size_t end) {
    std::optional<Judgement> part = attempt(begin, end);
    if (!part || part->failure.empty()) return false;
    whole = *std::move(part);
    return true;
  };
  const size_t count = unit.nodes.size();
  size_t end = 1;
  while (end < count && !fails(0, end)) ++end;
  size_t begin = end - 1;
  while (begin > 0 && !fails(begin, end)) --begin;

  // A store may take no part smaller than this one. A node of it is cleared by a later part, as large, that is right.
  size_t suspect = end - 1;
  for (; suspect > begin && count - suspect >= end - begin; --suspect) {
    const std::optional<Judgement> rest = attempt(suspect, count);
    if (!rest || !rest->failure.empty()) break;
  }
  // The nodes before it are cleared in the same way by the longest start of the unit that passed, if that is as large.
  return {std::move(whole), {unit.nodes.begin() + (begin > 0 ? suspect : 0), unit.nodes.begin() + suspect + 1}};
}

}  // namespace mortise::host
