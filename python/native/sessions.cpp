#include "sessions.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <span>

#include "arrays.hpp"
#include "interrupt.hpp"
#include "mortise/one_node.h"

namespace mortise::python {
namespace {

std::optional<Shape> PerDimension(const MortiseType& type, const int64_t* numbers, size_t each = 1) {
  if (type.rank == MORTISE_UNKNOWN) return std::nullopt;
  return Shape(numbers, numbers + each * type.rank);
}

nb::list TextsToPython(const char* const* texts) {
  nb::list list;
  for (; *texts != nullptr; ++texts) list.append(DecodeText(*texts));
  return list;
}

nb::list PortsToPython(std::span<const MortisePort* const> ports) {
  nb::list list;
  for (const MortisePort* port : ports) {
    nb::dict fields;
    fields["name"] = DecodeText(port->name);
    fields["data_type"] = port->type->data_type;
    fields["flags"] = port->type->flags;
    fields["dims"] = PerDimension(*port->type, port->type->dims);
    fields["dim_names"] = TextsToPython(port->dim_names);
    fields["ranges"] = PerDimension(*port->type, port->ranges, 2);
    fields["max_byte_size"] = port->max_byte_size;
    fields["origin_dims"] = PerDimension(*port->origin_type, port->origin_type->dims);
    fields["origin_format"] = MortiseFormatName(port->origin_format);
    fields["storage_format"] = MortiseFormatName(port->storage_format);
    list.append(fields);
  }
  return list;
}

nb::dict MetadataToPython(const MortiseMetadata& metadata) {
  nb::dict fields;
  fields["producer_name"] = DecodeText(metadata.producer_name);
  fields["producer_version"] = DecodeText(metadata.producer_version);
  fields["domain"] = DecodeText(metadata.domain);
  fields["description"] = DecodeText(metadata.description);
  fields["graph_name"] = DecodeText(metadata.graph_name);
  fields["graph_description"] = DecodeText(metadata.graph_description);
  fields["version"] = metadata.version != MORTISE_UNKNOWN ? std::optional(metadata.version) : std::nullopt;
  nb::dict properties;
  for (size_t i = 0; metadata.keys[i] != nullptr; ++i)
    properties[DecodeText(metadata.keys[i])] = DecodeText(metadata.values[i]);
  fields["properties"] = properties;
  return fields;
}

}  // namespace

std::string CompareSamples(const Session& session, const CompareOptions& options, const nb::iterable& samples) {
  Comparer comparer = MakeWithoutGil([&] { return Comparer(session, options); });
  for (const nb::handle each : samples) {
    const auto inputs = nb::cast<nb::list>(each);
    Tensors given(inputs.size());
    std::vector<Tensor> sample(given.size());
    for (size_t i = 0; i < given.size(); ++i) {
      if (inputs[i].is_none()) continue;
      given.Borrow(i, inputs[i], &session.input(i));
      sample[i] = Tensor(given.Release(i));
    }
    WithoutGil([&] { comparer.Add(sample); });
    ThrowIfSignalled();
  }
  return comparer.ReportJson();
}

Session SessionForNode(const Host& host, const SessionOptions& options, const std::string& op_type,
                       const std::string& domain, int32_t opset, const nb::list& inputs, const nb::dict& attributes,
                       size_t output_count) {
  Tensors examples(inputs.size());
  std::vector<const MortiseType*> types(examples.size());
  for (size_t i = 0; i < types.size(); ++i) {
    if (inputs[i].is_none()) continue;
    examples.Borrow(i, inputs[i], nullptr);
    types[i] = MortiseTensorType(examples.data()[i]);
  }

  const auto names = nb::cast<std::vector<std::string>>(attributes.keys());
  Tensors values(names.size());
  std::vector<MortiseOneNodeAttribute> attrs(names.size());
  std::vector<const MortiseOneNodeAttribute*> attr_list(names.size());
  for (size_t i = 0; i < names.size(); ++i) {
    values.Borrow(i, attributes[names[i].c_str()], nullptr);
    attrs[i] = {sizeof(MortiseOneNodeAttribute), names[i].c_str(), values.data()[i]};
    attr_list[i] = &attrs[i];
  }

  const MortiseOneNode node{sizeof node,  op_type.c_str(),  domain.c_str(),   opset,       types.data(),
                            types.size(), attr_list.data(), attr_list.size(), output_count};
  return MakeWithoutGil([&] {
    MortiseSession* handle = nullptr;
    detail::Check(MortiseSessionCreateForNode(host.get(), &node, detail::PlainOptions(options).get(), &handle));
    return Session(host, handle);
  });
}

nb::dict DescToPython(const MortiseModelDesc& desc) {
  nb::dict fields;
  fields["inputs"] = PortsToPython({desc.inputs, desc.input_count});
  fields["outputs"] = PortsToPython({desc.outputs, desc.output_count});
  fields["default_inputs"] = PortsToPython({desc.default_inputs, desc.default_input_count});
  fields["state_inputs"] = PortsToPython({desc.state_inputs, desc.state_input_count});
  fields["declared_outputs"] = PortsToPython({desc.declared_outputs, desc.declared_output_count});
  fields["metadata"] = MetadataToPython(*desc.metadata);
  fields["dynamic_type"] = desc.dynamic_type;
  nb::list gears;
  for (size_t i = 0; i < desc.gear_count; ++i) {
    gears.append(Shape(desc.gears + i * desc.gear_size, desc.gears + (i + 1) * desc.gear_size));
  }
  fields["gears"] = gears;
  fields["shape_order"] = TextsToPython(desc.shape_order);
  return fields;
}

}  // namespace mortise::python
