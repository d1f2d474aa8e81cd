#include "api/model_desc.hpp"

#include <algorithm>

#include "api/handles.hpp"
#include "graph/ge_names.hpp"

namespace mortise::host {
namespace {

std::vector<int64_t> Bounds(const std::vector<DimRange>& ranges) {
  std::vector<int64_t> bounds;
  for (const DimRange& range : ranges) bounds.insert(bounds.end(), {range.low, range.high});
  return bounds;
}

std::vector<const char*> NullTerminated(const std::vector<std::string>& strings) {
  std::vector<const char*> list(strings.size() + 1);
  std::ranges::transform(strings, list.begin(), &std::string::c_str);
  return list;
}

std::vector<std::string> OutputShapesByGear(const ModelDesc& desc) {
  std::vector<std::string> rows;
  const auto add = [&](int64_t gear, size_t output, const ValueType& type) {
    rows.push_back(StrCat(gear, ",", output,
                          Join(type.shape.value_or(Shape{-2}), "", [](int64_t dim) { return StrCat(",", dim); })));
  };
  for (size_t output = 0; !desc.gears.empty() && output < desc.outputs.size(); ++output) {
    if (desc.outputs[output].type.has_static_shape()) {
      add(-1, output, desc.outputs[output].type);
      continue;
    }
    for (int64_t gear = 0; gear < std::ssize(desc.gears); ++gear) add(gear, output, desc.gears[gear].outputs[output]);
  }
  return rows;
}

}  // namespace

ApiDesc::ApiPort::ApiPort(const Port& source)
    : description(ToString(source)),
      origin{source.type.data_type, source.origin_shape, source.type.kind},
      type(ToApi(source.type)),
      origin_type(ToApi(origin)),
      dim_names(NullTerminated(source.dim_names)),
      ranges(Bounds(source.ranges)),
      origin_ranges(Bounds(source.origin_ranges)) {
  port = {.struct_size = sizeof port,
          .name = source.name.c_str(),
          .type = &type,
          .dim_names = dim_names.data(),
          .description = description.c_str(),
          .ranges = ranges.data(),
          .max_byte_size = source.MaxByteSize(),
          .origin_type = &origin_type,
          .origin_ranges = origin_ranges.data(),
          .origin_format = source.origin_format,
          .storage_format = source.storage_format,
          .ge_data_type = ToGeDataType(source.type.data_type),
          .has_default = source.default_value ? 1 : 0};
}

ApiDesc::ApiDesc(ModelDesc source, std::vector<Port> state)
    : MortiseModelDesc{sizeof(MortiseModelDesc)},
      source_(std::move(source)),
      state_(std::move(state)),
      attr_texts_(OutputShapesByGear(source_)),
      attr_list_(NullTerminated(attr_texts_)),
      order_list_(NullTerminated(source_.shape_order)) {
  for (const std::vector<Port>* side :
       {&source_.inputs, &source_.outputs, &source_.default_inputs, &state_, &source_.declared_outputs}) {
    for (const Port& port : *side) port_list_.push_back(&ports_.emplace_back(port).port);
  }
  for (const Gear& gear : source_.gears) gear_rows_.append_range(gear.choice);
  inputs = port_list_.data();
  input_count = source_.inputs.size();
  outputs = inputs + input_count;
  output_count = source_.outputs.size();
  default_inputs = outputs + output_count;
  default_input_count = source_.default_inputs.size();
  state_inputs = default_inputs + default_input_count;
  state_input_count = state_.size();
  declared_outputs = state_inputs + state_input_count;
  declared_output_count = source_.declared_outputs.size();
  dynamic_type = static_cast<int32_t>(source_.dynamic_type);
  gears = gear_rows_.data();
  gear_count = source_.gears.size();
  gear_size = gear_count > 0 ? gear_rows_.size() / gear_count : 0;
  shape_order = order_list_.data();
  attrs = attr_list_.data();
  ShowMetadata();
}

void ApiDesc::ShowMetadata() {
  const Metadata& source = source_.metadata;
  for (const auto& [key, value] : source.properties) {
    keys_.push_back(key.c_str());
    values_.push_back(value.c_str());
  }
  keys_.push_back(nullptr);
  values_.push_back(nullptr);
  metadata_ = {.struct_size = sizeof metadata_,
               .producer_name = source.producer_name.c_str(),
               .producer_version = source.producer_version.c_str(),
               .domain = source.domain.c_str(),
               .description = source.description.c_str(),
               .graph_name = source.graph_name.c_str(),
               .graph_description = source.graph_description.c_str(),
               .version = source.version,
               .keys = keys_.data(),
               .values = values_.data()};
  metadata = &metadata_;
}

}  // namespace mortise::host

void MortiseModelDescRelease(const MortiseModelDesc* desc) { delete static_cast<const mortise::host::ApiDesc*>(desc); }

const char* MortiseFormatName(int32_t format) {
  // The names are string literals, so each ends with a zero.
  const std::string_view name = mortise::host::FormatName(format);
  return name.empty() ? "" : name.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
}
