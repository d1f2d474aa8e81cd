#include <algorithm>

#include "api/handles.hpp"
#include "api/open.hpp"
#include "base/files.hpp"
#include "frontend/single_op/operator_facts.hpp"
#include "mortise/single_op.h"

namespace mortise::host {
namespace {

// Ranges may be left out of a query, whose shapes are usually exact.
void ReadQueryShape(const MortiseSingleOpShape* source, int32_t& format, std::optional<Shape>& shape,
                    std::vector<DimRange>& ranges) {
  const MortiseSingleOpShape given = ReadStruct(source, "shape");
  format = given.format;
  if (given.rank < 0) return;
  shape.emplace(given.dims, given.dims + given.rank);
  for (size_t i = 0; i < shape->size(); ++i) {
    const int64_t dim = given.dims[i];
    ranges.push_back(dim >= 0                  ? DimRange{dim, dim}
                     : given.ranges != nullptr ? DimRange{given.ranges[2 * i], given.ranges[2 * i + 1]}
                                               : DimRange());
  }
}

SingleOpTensorDesc ReadQueryTensor(const MortiseSingleOpTensor* given) {
  const MortiseSingleOpTensor source = ReadStruct(given, "tensor");
  SingleOpTensorDesc tensor{source.name != nullptr ? source.name : "",
                            source.dynamic_input != nullptr ? source.dynamic_input : "",
                            static_cast<DataType>(source.data_type)};
  if (tensor.is_absent()) return tensor;
  ReadQueryShape(source.storage, tensor.format, tensor.shape, tensor.ranges);
  ReadQueryShape(source.origin != nullptr ? source.origin : source.storage, tensor.origin_format, tensor.origin_shape,
                 tensor.origin_ranges);
  if (source.is_const != 0) {
    if (!tensor.type().has_static_shape()) Reject("a constant's shape must be known");
    tensor.constant =
        Tensor::FromBytes(tensor.type(), {static_cast<const char*>(source.const_value), source.const_byte_size});
  }
  return tensor;
}

SingleOpBuildParam ReadQuery(const MortiseSingleOpEntry& given) {
  SingleOpBuildParam entry{.op = &NotNull(given.op, "op")};
  for (size_t i = 0; i < given.input_count; ++i) entry.inputs.push_back(ReadQueryTensor(given.inputs[i]));
  for (size_t i = 0; i < given.output_count; ++i) entry.outputs.push_back(ReadQueryTensor(given.outputs[i]));
  for (size_t i = 0; i < given.attr_count; ++i) {
    const MortiseSingleOpAttribute attr = ReadStruct(given.attrs[i], "attribute");
    entry.attrs.push_back({&NotNull(attr.name, "name"),
                           ParseAttrType(&NotNull(attr.type, "type")),
                           {attr.ints, attr.ints + attr.int_count},
                           {attr.floats, attr.floats + attr.float_count},
                           {attr.strings, attr.strings + attr.string_count},
                           {attr.row_lengths, attr.row_lengths + attr.row_count}});
  }
  return entry;
}

std::filesystem::path FindOperator(const std::filesystem::path& directory, const OperatorFacts& wanted,
                                   const Log& log) {
  struct Found {
    bool is_other_op;
    size_t difference_count;
    size_t open_shapes;  // An exact match is better than a range that holds the shape.
    std::filesystem::path path;
    std::string differences;

    auto operator<=>(const Found&) const = default;
  };
  std::vector<Found> found;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(directory, error)) {
    if (SuffixOf(entry.path()) != ".mtm") continue;
    const Status status = Consume(Guarded([&] {
      const OperatorFacts facts = CompiledFile(entry.path()).single_op();
      if (facts.empty()) return;
      const std::vector<std::string> differences = Differences(facts, wanted);
      const auto open = std::ranges::count_if(
          facts, [](const OperatorFact& fact) { return fact.value.contains('~') || fact.value == "[-2]"; });
      found.push_back({facts[0].value != wanted[0].value, differences.size(), static_cast<size_t>(open), entry.path(),
                       Join(differences, "; ", std::identity())});
    }));
    if (!status.ok()) log.Warn("skipping ", status.message());
  }
  if (error) Reject(directory.native(), ": cannot search it: ", error.message());
  if (found.empty()) Throw(Code::kUnsupported, directory.native(), " holds no compiled operator");
  const Found& nearest = *std::ranges::min_element(found);
  if (nearest.difference_count == 0) return nearest.path;
  Throw(Code::kUnsupported, "no operator in ", directory.native(), " matches this ", wanted[0].value,
        ". The nearest is ", nearest.path.filename().native(), ", whose ", nearest.differences);
}

}  // namespace
}  // namespace mortise::host

MortiseStatus* MortiseSessionCreateForOperator(const MortiseHost* host, const char* directory,
                                               const MortiseSingleOpEntry* wanted, const MortiseSessionOptions* options,
                                               MortiseSession** session) {
  using namespace mortise::host;
  return Guarded([&] {
    MortiseSession*& result = NotNull(session, "session");
    const OperatorFacts facts = FactsOf(ReadQuery(ReadStruct(wanted, "wanted")));
    const std::filesystem::path path =
        FindOperator(&NotNull(directory, "directory"), facts, NotNull(host, "host").registry()->log());
    result = new MortiseSession(OpenSession(*host, path, ReadSessionOptions(options)));
  });
}
