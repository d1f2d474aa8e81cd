#include <nlohmann/json.hpp>

#include "cli/shared_flags.hpp"
#include "mortise/model_desc.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

Json PortsJson(const ModelIoDesc* ports, size_t count) {
  Json list = Json::array();
  for (const ModelIoDesc& io : Span<const ModelIoDesc>(ports, count)) {
    list.push_back({{"name", io.GetName()},
                    {"description", io.port().description},
                    {"data_type", io.GetDataType()},
                    {"data_type_name", NameOf(static_cast<DataType>(io.port().type->data_type))},
                    {"origin_format", io.GetOriginFormat()},
                    {"origin_format_name", MortiseFormatName(io.GetOriginFormat())},
                    {"storage_format", io.GetStorageFormat()},
                    {"storage_format_name", MortiseFormatName(io.GetStorageFormat())},
                    {"origin_shape", io.GetOriginShape()},
                    {"storage_shape", io.GetStorageShape()},
                    {"shape_range", io.GetStorageShapeRangeVector()},
                    {"origin_shape_range", io.GetOriginShapeRangeVector()},
                    {"size", io.GetSize()}});
  }
  return list;
}

Json DescJson(const ModelDesc& desc) {
  std::vector<Shape> gears;
  int32_t dynamic_type = 0;
  std::vector<std::string> order;
  std::vector<std::string> attrs;
  ThrowIfFailed(desc.GetDynamicBatchInfo(gears, dynamic_type));
  ThrowIfFailed(desc.GetUserDesignateShapeOrder(order));
  ThrowIfFailed(desc.GetModelAttrs(attrs));
  const std::vector<ModelIoDesc> defaults(desc.default_inputs().begin(), desc.default_inputs().end());
  return {{"inputs", PortsJson(desc.GetInputDesc(0), desc.GetInputNum())},
          {"default_inputs", PortsJson(defaults.data(), defaults.size())},
          {"outputs", PortsJson(desc.GetOutputDesc(0), desc.GetOutputNum())},
          {"dynamic_type", dynamic_type},
          {"batch_info", gears},
          {"shape_order", order},
          {"model_attrs", attrs}};
}

void PrintDesc(const Json& desc) {
  std::vector<std::vector<std::string>> rows{{"", "name", "type", "format", "bytes", "stands for"}};
  for (const auto& [side, key] :
       {std::pair{"input", "inputs"}, {"has default", "default_inputs"}, {"output", "outputs"}}) {
    for (const Json& io : desc[key]) {
      const bool is_plain = io["origin_format"] == io["storage_format"] && io["origin_shape"] == io["storage_shape"];
      rows.push_back({side, io["name"], io["description"], io["storage_format_name"],
                      io["size"] == -1 ? "unbounded" : io["size"].dump(),
                      is_plain ? "" : StrCat(io["origin_format_name"].get<std::string>(), io["origin_shape"].dump())});
    }
  }
  PrintTable(rows);
  if (desc["batch_info"].empty()) return;
  constexpr std::array kGearKinds{"", "batch sizes", "image sizes", "dimensions"};
  PrintTable(
      {{},
       {StrCat("Compiled for the ", kGearKinds.at(desc["dynamic_type"].get<size_t>())), desc["batch_info"].dump()}});
}

int Inspect(const Arguments& arguments) {
  const Json desc =
      DescJson(ModelDesc::Load(Host(HostOptionsOf(arguments)), arguments.Text(kModel), SessionOptionsOf(arguments)));
  arguments.Has("json") ? PrintJson(desc) : PrintDesc(desc);
  return 0;
}

}  // namespace

Command InspectCommand() {
  return {"inspect",
          kModel,
          "Describe the inputs, outputs and gears of a model.",
          "  mortise inspect model.mtm\n"
          "  mortise inspect model.onnx --input_shape \"image:1~8,3,224,224\" --json\n",
          {{"Output", {JsonFlag()}}, ShapeFlags(), SessionFlags(), HostFlags()},
          Inspect};
}

}  // namespace mortise::cli
