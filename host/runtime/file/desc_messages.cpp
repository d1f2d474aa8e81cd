#include "runtime/file/messages.hpp"
#include "runtime/file/soundness.hpp"

namespace mortise::host {
namespace {

using Numbers = google::protobuf::RepeatedField<int64_t>;

proto::ShapeDef ShapeMessage(const Shape& shape) {
  proto::ShapeDef message;
  message.mutable_dims()->Assign(shape.begin(), shape.end());
  return message;
}

Shape ShapeFrom(const proto::ShapeDef& message) { return {message.dims().begin(), message.dims().end()}; }

void SaveRanges(const std::vector<DimRange>& ranges, Numbers& bounds) {
  for (const DimRange& range : ranges) {
    bounds.Add(range.low);
    bounds.Add(range.high);
  }
}

std::vector<DimRange> RestoreRanges(const Numbers& bounds, const std::optional<Shape>& shape) {
  if (std::cmp_not_equal(bounds.size(), shape ? 2 * shape->size() : 0)) Reject("its description is damaged");
  std::vector<DimRange> ranges;
  for (int i = 0; i < bounds.size(); i += 2) ranges.push_back({bounds[i], bounds[i + 1]});
  return ranges;
}

void SaveMetadata(const Metadata& metadata, proto::MetadataDef& message) {
  message.set_producer_name(metadata.producer_name);
  message.set_producer_version(metadata.producer_version);
  message.set_domain(metadata.domain);
  message.set_description(metadata.description);
  message.set_graph_name(metadata.graph_name);
  message.set_graph_description(metadata.graph_description);
  message.set_version(metadata.version);
  for (const auto& [key, value] : metadata.properties) {
    proto::MetadataDef::Property& property = *message.add_properties();
    property.set_key(key);
    property.set_value(value);
  }
}

Metadata RestoreMetadata(const proto::MetadataDef& message) {
  Metadata metadata{message.producer_name(), message.producer_version(), message.domain(),
                    message.description(),   message.graph_name(),       message.graph_description()};
  if (message.has_version()) metadata.version = message.version();
  for (const auto& property : message.properties()) metadata.properties[property.key()] = property.value();
  return metadata;
}

template <class Item, class Messages>
void SaveAll(const std::vector<Item>& items, Messages* messages) {
  for (const Item& item : items) *messages->Add() = ToMessage(item);
}

template <class Item, class Messages>
void RestoreAll(const Messages& messages, std::vector<Item>& items) {
  for (const auto& message : messages) items.push_back(FromMessage(message));
}

}  // namespace

proto::TypeDef ToMessage(const ValueType& type) {
  proto::TypeDef message;
  message.set_data_type(static_cast<int32_t>(type.data_type));
  message.set_kind(type.kind);
  if (type.shape) *message.mutable_shape() = ShapeMessage(*type.shape);
  return message;
}

ValueType FromMessage(const proto::TypeDef& message) {
  ValueType type{static_cast<DataType>(message.data_type()), std::nullopt, message.kind()};
  if (message.has_shape()) type.shape = ShapeFrom(message.shape());
  CheckSound(type);
  return type;
}

proto::PortDef ToMessage(const Port& port) {
  proto::PortDef message;
  message.set_name(port.name);
  *message.mutable_type() = ToMessage(port.type);
  message.mutable_dim_names()->Assign(port.dim_names.begin(), port.dim_names.end());
  SaveRanges(port.ranges, *message.mutable_ranges());
  if (port.origin_shape) *message.mutable_origin_shape() = ShapeMessage(*port.origin_shape);
  SaveRanges(port.origin_ranges, *message.mutable_origin_ranges());
  message.set_origin_format(port.origin_format);
  message.set_storage_format(port.storage_format);
  return message;
}

Port FromMessage(const proto::PortDef& message) {
  Port port{message.name(), FromMessage(message.type()), {message.dim_names().begin(), message.dim_names().end()}};
  port.ranges = RestoreRanges(message.ranges(), port.type.shape);
  port.dim_names.resize(port.ranges.size());
  if (message.has_origin_shape()) port.origin_shape = ShapeFrom(message.origin_shape());
  port.origin_ranges = RestoreRanges(message.origin_ranges(), port.origin_shape);
  port.origin_format = message.origin_format();
  port.storage_format = message.storage_format();
  return port;
}

proto::FactDef ToMessage(const OperatorFact& fact) {
  proto::FactDef message;
  message.set_field(fact.field);
  message.set_value(fact.value);
  if (fact.ranges) SaveRanges(*fact.ranges, *message.mutable_ranges()->mutable_dims());
  return message;
}

OperatorFact FromMessage(const proto::FactDef& message) {
  OperatorFact fact{message.field(), message.value()};
  if (message.has_ranges())
    fact.ranges = RestoreRanges(message.ranges().dims(), Shape(message.ranges().dims_size() / 2));
  return fact;
}

void SaveDesc(const ModelDesc& desc, proto::ModelFile& message) {
  SaveAll(desc.inputs, message.mutable_inputs());
  SaveAll(desc.outputs, message.mutable_outputs());
  SaveAll(desc.default_inputs, message.mutable_default_inputs());
  SaveAll(desc.declared_outputs, message.mutable_declared_outputs());
  SaveMetadata(desc.metadata, *message.mutable_metadata());
  proto::GearsDef& gears = *message.mutable_gears();
  gears.set_dynamic_type(static_cast<int32_t>(desc.dynamic_type));
  gears.mutable_shape_order()->Assign(desc.shape_order.begin(), desc.shape_order.end());
  for (const Gear& gear : desc.gears) {
    proto::GearsDef::Gear& saved = *gears.add_gears();
    *saved.mutable_choice() = ShapeMessage(gear.choice);
    SaveAll(gear.inputs, saved.mutable_inputs());
    SaveAll(gear.outputs, saved.mutable_outputs());
  }
}

ModelDesc RestoreDesc(const proto::ModelFile& message) {
  ModelDesc desc{.dynamic_type = static_cast<DynamicType>(message.gears().dynamic_type())};
  RestoreAll(message.inputs(), desc.inputs);
  RestoreAll(message.outputs(), desc.outputs);
  RestoreAll(message.default_inputs(), desc.default_inputs);
  RestoreAll(message.declared_outputs(), desc.declared_outputs);
  desc.metadata = RestoreMetadata(message.metadata());
  desc.shape_order.assign(message.gears().shape_order().begin(), message.gears().shape_order().end());
  for (const proto::GearsDef::Gear& saved : message.gears().gears()) {
    Gear& gear = desc.gears.emplace_back(ShapeFrom(saved.choice()));
    RestoreAll(saved.inputs(), gear.inputs);
    RestoreAll(saved.outputs(), gear.outputs);
  }
  return desc;
}

}  // namespace mortise::host
