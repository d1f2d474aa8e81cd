// Some attributes say again what the tensors' descriptions say: a type, or an order of axes. This brings the two into
// agreement, so that a decomposition or a store can go by either, and refuses an entry that contradicts itself.
#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "frontend/single_op/single_op_model.hpp"
#include "ops/ascend/formats.hpp"

namespace mortise::host {
namespace {

struct TypeAttr {
  std::string_view op;
  std::string_view name;
  size_t output;  // The one whose type it gives.
};

constexpr TypeAttr kTypeAttrs[] = {{"ArgMaxD", "dtype", 0}, {"ArgMaxV2", "dtype", 0}, {"Cast", "dst_type", 0},
                                   {"Shape", "dtype", 0},   {"Size", "dtype", 0},     {"Unique", "out_idx", 1}};

// Operators with two lists that have an entry for each axis of an image.
struct WindowAttrs {
  std::string_view op;
  std::array<std::string_view, 2> lists;
};

constexpr WindowAttrs kWindowAttrs[] = {{"AvgPool", {"ksize", "strides"}},
                                        {"MaxPool", {"ksize", "strides"}},
                                        {"MaxPoolV3", {"ksize", "strides"}},
                                        {"Conv2D", {"strides", "dilations"}},
                                        {"DepthwiseConv2D", {"strides", "dilations"}}};

SingleOpAttr& AttrOf(SingleOpBuildParam& entry, std::string_view name) {
  return *std::ranges::find(entry.attrs, name, &SingleOpAttr::name);
}

void SetFormatAttr(SingleOpBuildParam& entry, const std::string& name, int32_t format) {
  std::erase_if(entry.attrs, [&](const SingleOpAttr& attr) { return attr.name == name; });
  entry.attrs.push_back({.name = name, .type = AttrType::kString, .strings = {std::string(FormatName(format))}});
}

// Real files leave the attribute out and declare a type other than its default, so only one that is given can be wrong.
void SettleType(const TypeAttr& row, SingleOpBuildParam& entry) {
  SingleOpAttr& attr = AttrOf(entry, row.name);
  const SingleOpTensorDesc& output = entry.outputs[row.output];
  const DataType asked = FromGeDataType(attr.ints[0]);
  // ArgMaxD's prototype has DT_INT64 for its default, though its output can only be int32.
  const bool repeats_default = row.op == "ArgMaxD" && asked == DataType::kInt64;
  if (asked != output.data_type && !attr.is_default && !repeats_default) {
    Reject("attribute '", attr.name, "' is ", attr.ints[0], ", which is ", asked,
           " in GraphEngine's numbers, but output ", row.output, " is declared as ", output.data_type, ", which is ",
           ToGeDataType(output.data_type));
  }
  attr.ints = {ToGeDataType(output.data_type)};
}

int32_t StatedDataFormat(const SingleOpBuildParam& entry) {
  const std::string& given = entry.FindAttr("data_format")->strings[0];
  if (!EqualIgnoringCase(given, "NCHW") && !EqualIgnoringCase(given, "NHWC"))
    Reject("attribute 'data_format' is '", given, "'; wanted NCHW or NHWC");
  return ParseFormat(given);
}

// An image that does not say the order of its axes is in data_format.
int32_t FormatOfImage(const SingleOpBuildParam& entry) {
  const int32_t own = entry.inputs[0].origin_format;
  return AxisLetters(own).size() == 4 ? own : StatedDataFormat(entry);
}

// The orders in which the lists may be written, the likeliest first. A pool's are in data_format, and a convolution's
// in the order of its image. The other order serves only for lists that make no sense in the first.
std::vector<int32_t> OrdersOfLists(const SingleOpBuildParam& entry) {
  const int32_t stated = StatedDataFormat(entry);
  const int32_t image = FormatOfImage(entry);
  if (entry.op == "Conv2D") return {image, stated};
  if (!entry.FindAttr("data_format")->is_default) return {stated};
  if (entry.op == "DepthwiseConv2D") return {image, stated};
  return {stated, image};
}

// Rewrites the lists in the order of the image, and makes data_format name that order.
void SettleWindow(const WindowAttrs& row, SingleOpBuildParam& entry) {
  const int32_t image = FormatOfImage(entry);
  const auto is_in_order = [&](int32_t order) {
    const std::string_view letters = AxisLetters(order);
    return std::ranges::all_of(row.lists, [&](std::string_view name) {
      const Shape& list = entry.FindAttr(name)->ints;
      return list.size() == 4 && list[letters.find('N')] == 1 && list[letters.find('C')] == 1;
    });
  };
  // A global pool reads neither list.
  const bool is_global = entry.op == "MaxPoolV3" && entry.FindAttr("global_pooling")->ints[0] != 0;
  const std::vector<int32_t> orders = OrdersOfLists(entry);
  const auto order = std::ranges::find_if(orders, is_in_order);
  if (order == orders.end() && !is_global) {
    const auto describe = [&](std::string_view name) {
      return StrCat("'", name, "' is ", ValueToString(*entry.FindAttr(name)));
    };
    Reject("attribute ", Join(row.lists, " and ", describe), "; wanted four numbers each, with 1 for N and C of ",
           FormatName(orders[0]), entry.op == "Conv2D" ? "" : ", the order that data_format gives");
  }
  for (size_t i = 0; i < row.lists.size() && order != orders.end(); ++i) {
    Shape& list = AttrOf(entry, row.lists[i]).ints;
    Shape reordered;
    for (const char letter : AxisLetters(image)) reordered.push_back(list[AxisLetters(*order).find(letter)]);
    list = std::move(reordered);
  }
  SetFormatAttr(entry, "data_format", image);
}

// Its lists are for height and width alone, so its data_format can only mean the image.
void SettlePooling(SingleOpBuildParam& entry) {
  const int32_t image = FormatOfImage(entry);
  if (StatedDataFormat(entry) != image && !entry.FindAttr("data_format")->is_default) {
    Reject("attribute 'data_format' is ", FormatName(StatedDataFormat(entry)),
           ", but the input's format, or that of its origin, is ", FormatName(image));
  }
  SetFormatAttr(entry, "data_format", image);
}

}  // namespace

std::vector<SingleOpAttr> AttrsForStores(SingleOpBuildParam entry) {
  if (const auto* row = std::ranges::find(kTypeAttrs, entry.op, &TypeAttr::op); row != std::end(kTypeAttrs))
    SettleType(*row, entry);
  if (const auto* row = std::ranges::find(kWindowAttrs, entry.op, &WindowAttrs::op); row != std::end(kWindowAttrs))
    SettleWindow(*row, entry);
  if (entry.op == "Pooling") SettlePooling(entry);
  // A store sees no origin formats, and a filter means nothing without one.
  const bool has_filter = entry.op == "Conv2D" || entry.op == "DepthwiseConv2D";
  if (has_filter && !AxisLetters(entry.inputs[1].origin_format).empty())
    SetFormatAttr(entry, "filter_format", entry.inputs[1].origin_format);
  return entry.attrs;
}

}  // namespace mortise::host
