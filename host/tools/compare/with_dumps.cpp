#include <algorithm>
#include <ranges>

#include "base/files.hpp"
#include "base/guarded.hpp"
#include "graph/slices.hpp"
#include "ops/ascend/formats.hpp"
#include "tools/compare/comparer.hpp"
#include "tools/dump/origin_layout.hpp"
#include "tools/dump/sequences.hpp"

namespace mortise::host {
namespace {

namespace fs = std::filesystem;

// A dump holds errors that have accumulated over the whole model, and Ascend hardware computes in float16.
double DumpTolerance(DataType type) {
  return type == DataType::kBFloat16 ? 5e-2 : type == DataType::kFloat16 ? 1e-2 : 1e-3;
}

// A dump may be of another type and shape than the value that it stands for, but must have as many elements.
bool IsComparable(const Tensor& got, const Tensor& wanted) {
  const auto is_text = [](const Tensor& tensor) { return tensor.data_type() == DataType::kString; };
  return is_text(got) == is_text(wanted) &&
         std::ranges::equal(TensorsIn(got), TensorsIn(wanted), {}, &Tensor::size, &Tensor::size);
}

bool IsWithin(const Tensor& got, const Tensor& wanted, Tolerance tolerance) {
  // Strings are no numbers, and doubles would round integers of 64 bits.
  const bool must_be_same = got.data_type() == wanted.data_type() &&
                            (got.data_type() == DataType::kString || got.data_type() == DataType::kInt64 ||
                             got.data_type() == DataType::kUint64);
  if (must_be_same) return std::ranges::equal(TensorsIn(got), TensorsIn(wanted), {}, &Tensor::bytes, &Tensor::bytes);
  const Tensor a = NumbersIn(got);
  const Tensor b = NumbersIn(wanted);
  // Measure overlooks small differences in attention masks, which Compare does not.
  return Measure(a, b).absolute == 0 || Compare(a, b, tolerance).mismatches == 0;
}

// Each run adds a folder that is named by its time.
fs::path NewestRunIn(const fs::path& folder) {
  constexpr size_t kStampLength = 14;
  fs::path newest = folder;
  std::error_code reported_when_searched;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, reported_when_searched)) {
    const std::string name = entry.path().filename();
    const bool is_stamp = name.size() == kStampLength && name.find_first_not_of("0123456789") == std::string::npos;
    if (is_stamp && entry.is_directory()) newest = std::max(newest, entry.path());
  }
  return newest;
}

// Older files have the operator's name only in their own: TYPE.NAME.TASK.STREAM.TIME.
std::string OperatorName(const DumpFile& dump, const fs::path& path) {
  if (!dump.op_name.empty()) return dump.op_name;
  const std::string name = path.filename();
  const size_t start = name.find('.') + 1;
  return name.substr(start, name.find('.', start) - start);
}

class DumpComparer final : public Comparer {
 public:
  DumpComparer(Session& session, CompareOptions options)
      : options_(std::move(options)),
        registry_(session.registry()),
        precision_(session.settings().text("precision")),
        source_(session.LoadSource()),
        reference_(session, source_, ReferenceSettings(*registry_, options_.reference, options_.store),
                   {.every_node = true, .inputs = true}) {
    for (const ValueId id : source_.graph.inputs) Index({source_[id].name, "Data", id}, 0);
    ForEachNode(source_.graph, [&](const Node& node) {
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        if (node.outputs[i] != kAbsent) Index({node.name, node.op->type, node.outputs[i]}, i);
      }
    });
    std::error_code error;
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(NewestRunIn(options_.against), error)) {
      if (entry.is_regular_file() && !entry.path().filename().native().starts_with('.')) files.push_back(entry.path());
    }
    if (error) Reject(options_.against.native(), ": cannot search it: ", error.message());
    std::ranges::sort(files);
    for (const fs::path& file : files) Match(file);
  }

  void Add(std::vector<Tensor> inputs) override {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i].data) inputs[i] = DumpedInput(values_[i]);
    }
    const Values wanted = reference_.Run(inputs).last;
    for (const UserValue& value : values_) {
      if (!value.dump) continue;
      dumped_nodes_.insert(value.node);
      const Status status = Consume(Guarded([&] {
        if (!wanted.contains(value.id)) Reject("the reference did not compute '", source_[value.id].name, "'");
        Check(value, wanted.at(value.id));
      }));
      if (!status.ok()) Unmatched(value.dump->path, status.message());
    }
    if (rows_.empty()) {
      Reject(options_.against.native(), " holds no dump of this model's nodes",
             unmatched_.empty() ? "" : StrCat("; for one file, ", unmatched_[0]["reason"].get<std::string>()));
    }
  }

  Json Report() const override {
    Json missing = Json::array();
    ForEachNode(source_.graph, [&](const Node& node) {
      if (!dumped_nodes_.contains(node.name)) missing.push_back(node.name);
    });
    return {{"first_divergence", divergence_}, {"nodes", rows_}, {"unmatched", unmatched_}, {"not_dumped", missing}};
  }

 private:
  struct Place {
    fs::path path;
    size_t output;
    uint64_t time;
    bool names_its_maker;
  };
  struct UserValue {
    std::string node;
    std::string op_type;
    ValueId id;
    std::optional<Place> dump;
  };

  void Index(UserValue value, size_t output) {
    by_plain_name_.emplace(std::pair(DumpName(value.node), output), values_.size());
    values_.push_back(std::move(value));
  }

  // Names lose letters in a file's name, and need not be distinct in the first place.
  UserValue* Find(const std::string& name, size_t output, const std::string& file_name) {
    std::vector<UserValue*> candidates;
    for (auto [entry, end] = by_plain_name_.equal_range({DumpName(name), output}); entry != end; ++entry) {
      candidates.push_back(&values_[entry->second]);
    }
    const auto prefer = [&](const auto& suits) {
      if (std::ranges::any_of(candidates, suits)) std::erase_if(candidates, std::not_fn(suits));
    };
    prefer([&](const UserValue* value) { return value->node == name; });
    prefer([&](const UserValue* value) { return file_name.starts_with(DumpName(value->op_type) + "."); });
    return candidates.size() == 1 ? candidates[0] : nullptr;
  }

  void Unmatched(const fs::path& path, const std::string& reason) {
    unmatched_.push_back({{"file", path.native()}, {"reason", reason}});
  }

  void Match(const fs::path& path) {
    const Status status = Consume(Guarded([&] {
      const std::string bytes = ReadFile(path);
      const DumpFile dump = ParseDump(bytes);
      if (dump.outputs.empty()) Reject("it holds no output");
      for (size_t i = 0; i < dump.outputs.size(); ++i) {
        const auto& maker = dump.outputs[i].maker;
        if (dump.outputs[i].is_absent() && !maker) continue;
        const std::string name = maker ? maker->name : OperatorName(dump, path);
        UserValue* value = Find(name, maker ? maker->output : i, path.filename());
        if (value == nullptr) {
          Unmatched(path, StrCat("no one node of the model has the name '", name, "' and an output ",
                                 maker ? maker->output : i));
          continue;
        }
        Place place{path, i, dump.microseconds, maker.has_value()};
        if (value->dump && place.time > value->dump->time) std::swap(place, *value->dump);
        value->dump ? Unmatched(place.path, StrCat("'", name, "' is in a later file too")) : void(value->dump = place);
      }
    }));
    if (!status.ok()) Unmatched(path, status.message());
  }

  // Every way to read the dump as a value of this shape. If the shape is empty, the origin shape in the file is used.
  std::vector<Reading> Load(const Place& place, const Shape& shape) const {
    const std::string bytes = ReadFile(place.path);
    const DumpTensor dumped = ParseDump(bytes).outputs.at(place.output);
    if (dumped.is_absent()) Reject("it has no data for output ", place.output);
    if (!dumped.type().is_known()) Reject("its data type has the number ", dumped.data_type, ", which Mortise lacks");
    std::vector<Reading> readings =
        ReadInOriginLayout(registry_, dumped, shape.empty() ? dumped.origin_shape.value_or(shape) : shape);
    if (IsPadded(readings[0].format))
      Reject("it is stored in ", FormatName(dumped.format), ", which cannot be converted here");
    return readings;
  }

  Tensor DumpedInput(const UserValue& input) const {
    const ValueType& type = source_[input.id].type;
    if (!input.dump)
      Reject("input '", input.node, "' is neither given nor in the dumps; give the input that they were made from");
    const auto load = [&] {
      std::vector<Reading> readings = Load(*input.dump, type.has_static_shape() ? *type.shape : Shape());
      if (readings.size() > 1) Reject("it does not say the order of its origin's axes");
      return std::move(readings[0].tensor);
    };
    const Tensor tensor = WithContext(
        [&] { return StrCat("give input '", input.node, "', which cannot be taken from ", input.dump->path.native()); },
        load);
    const bool was_cast =
        tensor.type.is_plannable() && tensor.data_type() != type.data_type && IsApproximate(type.data_type);
    return was_cast ? TensorOfNumbers(type.data_type, tensor.shape(), DoublesOf(tensor)) : tensor;
  }

  // Where the file leaves the order of the axes open, the reference tells which it is.
  Tensor LoadNearest(const Place& place, const Tensor& wanted) const {
    const std::vector<Reading> readings = Load(place, wanted.type.shape.value_or(Shape()));
    if (readings.size() == 1) return readings[0].tensor;
    return std::ranges::min(readings, {},
                            [&](const Reading& reading) { return Measure(reading.tensor, wanted).absolute; })
        .tensor;
  }

  void Check(const UserValue& value, const Tensor& wanted) {
    const Tensor got = LoadNearest(*value.dump, wanted);
    const std::string holds = StrCat("it holds ", ToString(got.type), " for '", source_[value.id].name, "', which is ",
                                     ToString(wanted.type));
    const bool is_comparable = IsComparable(got, wanted);
    // An operator's name alone may be that of a fused group, whose output is another node's.
    if (!is_comparable && !value.dump->names_its_maker) Reject(holds);
    const bool is_text = wanted.data_type() == DataType::kString;
    const Tensor numbers = NumbersIn(wanted);
    const Deviation deviation = is_text ? Measure(got, wanted) : Measure(NumbersIn(got), numbers);
    const double by_default =
        std::max(DumpTolerance(got.data_type()), DumpTolerance(LowestType(wanted.data_type(), precision_)));
    const Tolerance tolerance =
        IsApproximate(wanted.data_type()) ? options_.tolerance.For(numbers, by_default) : Tolerance();
    const bool is_right = is_comparable && IsWithin(got, wanted, tolerance);
    Json& row = rows_.emplace_back(Json{{"name", value.node},
                                        {"op", value.op_type},
                                        {"file", value.dump->path.native()},
                                        {"verdict", is_right ? "passed" : "failed"},
                                        {"tolerance", AllowedDeviation(numbers, tolerance)}});
    row.update(DeviationJson(deviation));
    if (is_right || !divergence_.is_null()) return;
    divergence_ = {{"node", value.node},
                   {"op", value.op_type},
                   {"store", OrNull(options_.store)},
                   {"detail", StrCat("in ", value.dump->path.native(), is_comparable ? "" : ", " + holds)}};
    divergence_.update(DeviationJson(deviation));
  }

  CompareOptions options_;
  std::shared_ptr<const Registry> registry_;
  std::string precision_;
  Model source_;
  RecordedSession reference_;
  std::vector<UserValue> values_;  // The model's inputs, and then what its nodes make, in order.
  std::multimap<std::pair<std::string, size_t>, size_t> by_plain_name_;
  std::set<std::string> dumped_nodes_;
  Json rows_ = Json::array();
  Json unmatched_ = Json::array();
  Json divergence_;
};

}  // namespace

std::unique_ptr<Comparer> CompareWithDumps(Session& session, CompareOptions options) {
  return std::make_unique<DumpComparer>(session, std::move(options));
}

}  // namespace mortise::host
