#include "ops/onnx/schemas.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>
#include <ranges>

// onnx_schemas.inc has a MORTISE_ONNX_SCHEMA for each version of each operator. The build takes them from libonnx.
namespace ONNX_NAMESPACE {
#define MORTISE_ONNX_SCHEMA(domain, version, type)                  \
  class ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME(domain, version, type); \
  template <>                                                       \
  OpSchema GetOpSchema<ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME(domain, version, type)>();
#include "onnx_schemas.inc"
#undef MORTISE_ONNX_SCHEMA
}  // namespace ONNX_NAMESPACE

namespace mortise::host {
namespace {

struct SchemaRow {
  std::string_view type;
  int version;
  onnx::OpSchema (*make)();
};

// By type, and then by version.
constexpr auto kSchemaRows = std::to_array<SchemaRow>({
#define MORTISE_ONNX_SCHEMA(domain, version, type) \
  {#type, version, onnx::GetOpSchema<onnx::ONNX_OPERATOR_SET_SCHEMA_CLASS_NAME(domain, version, type)>},
#include "onnx_schemas.inc"
#undef MORTISE_ONNX_SCHEMA
});

const onnx::OpSchema& SchemaOf(const SchemaRow& row) {
  static std::mutex mutex;
  static std::array<std::unique_ptr<onnx::OpSchema>, kSchemaRows.size()> built;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<onnx::OpSchema>& schema = built[&row - kSchemaRows.data()];
  if (!schema) {
    onnx::OpSchema made = row.make();
    made.Finalize();
    schema = std::make_unique<onnx::OpSchema>(std::move(made));
  }
  return *schema;
}

}  // namespace

const onnx::OpSchema* FindOnnxSchema(std::string_view domain, std::string_view type, int opset) {
  for (const SchemaRow& row : std::ranges::equal_range(kSchemaRows, type, {}, &SchemaRow::type) | std::views::reverse) {
    if (row.version > opset) continue;
    if (const onnx::OpSchema& schema = SchemaOf(row); schema.domain() == domain) return &schema;
  }
  return nullptr;
}

}  // namespace mortise::host
