#include "tools/dump/opened_dump.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "ops/ascend/formats.hpp"
#include "tools/dump/sequences.hpp"
#include "tools/numbers.hpp"

namespace mortise::host {
namespace {

// A tensor that could be read in several ways stays as it is stored, which is the one layout that is certain.
Reading OnlyReading(const std::shared_ptr<const Registry>& registry, const DumpTensor& dumped,
                    const std::string& where) {
  std::vector<Reading> readings = ReadInOriginLayout(registry, dumped, dumped.origin_shape.value_or(Shape()));
  if (readings.size() == 1) return std::move(readings[0]);
  if (IsBlocked(dumped.format) || dumped.shape != dumped.origin_shape) {
    const auto name = [](const Reading& reading) { return FormatName(reading.format); };
    registry->log().Warn(where, " stays in ", FormatName(dumped.format),
                         ", since the file does not say whether its origin ", *dumped.origin_shape, " is ",
                         Join(readings, " or ", name));
  }
  return {StoredTensor(dumped), dumped.format};
}

Summary SummaryOf(const DumpTensor& dumped, const Tensor& tensor) {
  // The bytes of a type that Mortise lacks are not its numbers.
  if (!dumped.type().is_known()) return Summarize(Tensor::Allocate(DataType::kUint8, {0}));
  return Summarize(tensor.type.is_plannable() ? tensor : NumbersIn(tensor));
}

Json TensorJson(const char* role, size_t index, const DumpTensor& dumped, const Reading& reading) {
  const Tensor& tensor = reading.tensor;
  const Summary summary = SummaryOf(dumped, tensor);
  // JSON has no infinity.
  const auto number = [](double value) { return std::isinf(value) ? Json(value > 0 ? "inf" : "-inf") : Json(value); };
  return {{"role", role},
          {"index", index},
          {"original_name", dumped.maker ? Json(dumped.maker->name) : Json()},
          {"data_type", NameOf(dumped.type().data_type)},
          {"is_sequence", (tensor.type.kind & MORTISE_VALUE_SEQUENCE) != 0},
          {"format", FormatName(dumped.format)},
          {"sub_format", dumped.sub_format},
          {"storage_shape", *dumped.type().shape},
          {"origin_format", dumped.origin_format ? Json(FormatName(*dumped.origin_format)) : Json()},
          {"origin_shape", dumped.origin_shape && !dumped.true_type ? Json(*dumped.origin_shape) : Json()},
          {"layout", FormatName(reading.format)},
          {"shape", tensor.shape()},
          {"min", number(summary.min)},
          {"max", number(summary.max)},
          {"mean", number(summary.mean)},
          {"nan_count", summary.nan_count}};
}

}  // namespace

OpenedDump OpenDump(const std::shared_ptr<const Registry>& registry, const std::filesystem::path& path) {
  const auto open = [&] {
    const std::string bytes = ReadFile(path);
    const DumpFile dump = ParseDump(bytes);
    OpenedDump opened;
    Json tensors = Json::array();
    for (const auto& [role, side] : {std::pair("input", &dump.inputs), std::pair("output", &dump.outputs)}) {
      for (size_t i = 0; i < side->size(); ++i) {
        const DumpTensor& dumped = (*side)[i];
        if (dumped.is_absent()) continue;
        std::string operand = StrCat(role, " ", i);
        Reading reading =
            WithContext([&] { return operand; },
                        [&] { return OnlyReading(registry, dumped, StrCat(path.native(), ": ", operand)); });
        tensors.push_back(TensorJson(role, i, dumped, reading));
        opened.tensors.push_back(std::move(reading.tensor));
      }
    }
    opened.report =
        ToText({{"file", path.native()}, {"op_name", dump.op_name}, {"time", dump.microseconds}, {"tensors", tensors}});
    return opened;
  };
  return WithContext([&] { return path.native(); }, open);
}

}  // namespace mortise::host
