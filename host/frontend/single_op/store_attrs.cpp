// Some attributes say again what the tensors' descriptions say: a type, or an order of axes. This brings the two into
// agreement, so that a decomposition or a store can go by either, and refuses an entry that contradicts itself.
#include <algorithm>

#include "base/error.hpp"
#include "base/words.hpp"
#include "frontend/single_op/single_op_model.hpp"
#include "ops/ascend/formats.hpp"
#include "ops/ascend/prototypes.hpp"

namespace mortise::host {
namespace {

struct TypeAttr {
  std::string_view op;
  std::string_view name;
  size_t output;  // The one whose type it gives.
};

constexpr TypeAttr kTypeAttrs[] = {
    {"ArgMaxD", "dtype", 0},        {"ArgMaxV2", "dtype", 0},        {"ArgMin", "dtype", 0},
    {"ArgMinD", "dtype", 0},        {"AscendAntiQuant", "dtype", 0}, {"AscendDequant", "dtype", 0},
    {"AscendQuant", "dst_type", 0}, {"Cast", "dst_type", 0},         {"Shape", "dtype", 0},
    {"Size", "dtype", 0},           {"Unique", "out_idx", 1},
};

// What gives the order of a window's lists.
enum class ListOrder { kDataFormat, kImage, kImageByDefault };

// Operators with lists that have an entry for each axis of an image.
struct WindowAttrs {
  std::string_view op;
  size_t rank;
  ListOrder order;
  std::string_view lists;  // Names with spaces between them.
};

constexpr WindowAttrs kWindowAttrs[] = {
    {"AvgPool", 4, ListOrder::kDataFormat, "ksize strides"},
    {"AvgPool3D", 5, ListOrder::kDataFormat, "ksize strides"},
    {"AvgPoolV2", 4, ListOrder::kDataFormat, "ksize strides"},
    {"Conv2D", 4, ListOrder::kImage, "strides dilations"},
    {"Conv2DBackpropInput", 4, ListOrder::kImageByDefault, "strides dilations"},
    {"Conv2DBackpropInputD", 4, ListOrder::kImageByDefault, "strides dilations"},
    {"Conv2DTranspose", 4, ListOrder::kImageByDefault, "strides dilations output_padding"},
    {"Conv2DTransposeD", 4, ListOrder::kImageByDefault, "strides dilations output_padding"},
    {"Conv3D", 5, ListOrder::kImage, "strides dilations"},
    {"Conv3DTranspose", 5, ListOrder::kImage, "strides dilations output_padding"},
    {"Deconvolution", 4, ListOrder::kImageByDefault, "dilations"},
    {"DepthwiseConv2D", 4, ListOrder::kImageByDefault, "strides dilations"},
    {"MaxPool", 4, ListOrder::kDataFormat, "ksize strides"},
    {"MaxPool3D", 5, ListOrder::kDataFormat, "ksize strides"},
    {"MaxPoolV3", 4, ListOrder::kDataFormat, "ksize strides"},
};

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
  // These prototypes have DT_INT64 for their default, though their output can only be int32.
  const bool repeats_default = (row.op == "ArgMaxD" || row.op == "ArgMinD") && asked == DataType::kInt64;
  if (asked != output.data_type && !attr.is_default && !repeats_default) {
    Reject("attribute '", attr.name, "' is ", attr.ints[0], ", which is ", asked,
           " in GraphEngine's numbers, but output ", row.output, " is declared as ", output.data_type, ", which is ",
           ToGeDataType(output.data_type));
  }
  attr.ints = {ToGeDataType(output.data_type)};
}

int32_t DataFormatAmong(const SingleOpBuildParam& entry, const std::vector<std::string_view>& choices) {
  const std::string& given = entry.FindAttr("data_format")->strings[0];
  if (std::ranges::none_of(choices, [&](std::string_view choice) { return EqualIgnoringCase(given, choice); }))
    Reject("attribute 'data_format' is '", given, "'; wanted ", Join(choices, " or ", std::identity()));
  return ParseFormat(given);
}

int32_t StatedDataFormat(const SingleOpBuildParam& entry, size_t rank) {
  return DataFormatAmong(entry, Words(rank == 5 ? "NCDHW NDHWC" : "NCHW NHWC", ' '));
}

// An image that does not say the order of its axes is in data_format.
int32_t FormatOfImage(const SingleOpBuildParam& entry, size_t rank) {
  const int32_t own = entry.inputs[ascend::ImageIndex(entry)].origin_format;
  return AxisLetters(own).size() == rank ? own : StatedDataFormat(entry, rank);
}

// The orders in which the lists may be written, the likeliest first. The other order serves only for lists that make no
// sense in the first.
std::vector<int32_t> OrdersOfLists(const WindowAttrs& row, const SingleOpBuildParam& entry) {
  const int32_t stated = StatedDataFormat(entry, row.rank);
  const int32_t image = FormatOfImage(entry, row.rank);
  if (row.order == ListOrder::kImage) return {image, stated};
  if (!entry.FindAttr("data_format")->is_default) return {stated};
  if (row.order == ListOrder::kImageByDefault) return {image, stated};
  return {stated, image};
}

// AvgPool3D's lists may leave out N and C, and then have one number for all of the other axes.
void SpellOutForEachAxis(Shape& list, int32_t order) {
  if (list.size() == 1) list = Shape(3, list[0]);
  if (list.size() != 3) return;
  list.insert(list.begin(), 1);
  list.insert(AxisLetters(order).ends_with('C') ? list.end() : list.begin(), 1);
}

// Rewrites the lists in the order of the image, and makes data_format name that order.
void SettleWindow(const WindowAttrs& row, SingleOpBuildParam& entry) {
  const int32_t image = FormatOfImage(entry, row.rank);
  const std::vector<int32_t> orders = OrdersOfLists(row, entry);
  const std::vector<std::string_view> names = Words(row.lists, ' ');
  for (const std::string_view name : names) {
    if (entry.op == "AvgPool3D") SpellOutForEachAxis(AttrOf(entry, name).ints, orders[0]);
  }
  const auto is_in_order = [&](int32_t order) {
    const std::string_view letters = AxisLetters(order);
    return std::ranges::all_of(names, [&](std::string_view name) {
      const Shape& list = entry.FindAttr(name)->ints;
      const int64_t neutral = name == "output_padding" ? 0 : 1;
      return list.size() == row.rank && list[letters.find('N')] == neutral && list[letters.find('C')] == neutral;
    });
  };
  // A global pool reads neither list.
  const bool is_global = ascend::FindPrototype(entry)->attributes.contains("global_pooling") &&
                         entry.FindAttr("global_pooling")->ints[0] != 0;
  const auto order = std::ranges::find_if(orders, is_in_order);
  if (order == orders.end() && !is_global) {
    const auto describe = [&](std::string_view name) {
      return StrCat("'", name, "' is ", ValueToString(*entry.FindAttr(name)));
    };
    Reject("attribute ", Join(names, " and ", describe), "; wanted ", row.rank == 5 ? "five" : "four",
           " numbers each, with 1", row.lists.contains("output_padding") ? " (0 in output_padding)" : "",
           " for N and C of ", FormatName(orders[0]),
           row.order == ListOrder::kImage ? "" : ", the order that data_format gives");
  }
  for (size_t i = 0; i < names.size() && order != orders.end(); ++i) {
    Shape& list = AttrOf(entry, names[i]).ints;
    Shape reordered;
    for (const char letter : AxisLetters(image)) reordered.push_back(list[AxisLetters(*order).find(letter)]);
    list = std::move(reordered);
  }
  SetFormatAttr(entry, "data_format", image);
}

// For an operator with no list in the order of data_format, which can then only mean the image.
void SettleImage(SingleOpBuildParam& entry, int32_t image, bool agrees) {
  if (!agrees && !entry.FindAttr("data_format")->is_default) {
    Reject("attribute 'data_format' is ", entry.FindAttr("data_format")->strings[0],
           ", but the input's format, or that of its origin, is ", FormatName(image));
  }
  SetFormatAttr(entry, "data_format", image);
}

void SettlePooling(SingleOpBuildParam& entry) {
  const int32_t image = FormatOfImage(entry, 4);
  SettleImage(entry, image, StatedDataFormat(entry, 4) == image);
}

// Files give NCHW and NHWC to tensors of any rank, so they say only whether the channels come second or last.
void SettleChannels(SingleOpBuildParam& entry) {
  const int32_t stated = DataFormatAmong(entry, {"NCHW", "NHWC", "NCDHW", "NDHWC"});
  const int32_t own = entry.inputs[0].origin_format;
  const int32_t image = AxisLetters(own).empty() ? stated : own;
  const std::string_view letters = AxisLetters(image);
  if (!letters.starts_with("NC") && !(letters.starts_with('N') && letters.ends_with('C')))
    Reject("the input's format is ", letters, "; wanted one with the batch first, and the channels second or last");
  SettleImage(entry, image, letters.ends_with('C') == AxisLetters(stated).ends_with('C'));
}

}  // namespace

std::vector<SingleOpAttr> AttrsForStores(SingleOpBuildParam entry) {
  const ascend::Prototype* prototype = ascend::FindPrototype(entry);
  if (prototype == nullptr) return entry.attrs;
  if (const auto* row = std::ranges::find(kTypeAttrs, entry.op, &TypeAttr::op); row != std::end(kTypeAttrs))
    SettleType(*row, entry);
  if (const auto* row = std::ranges::find(kWindowAttrs, entry.op, &WindowAttrs::op); row != std::end(kWindowAttrs)) {
    SettleWindow(*row, entry);
  } else if (entry.op == "Pooling") {
    SettlePooling(entry);
  } else if (prototype->attributes.contains("data_format") && entry.op != "BiasAdd") {
    SettleChannels(entry);
  }
  // A store sees no origin formats, and a filter means nothing without one.
  const size_t filter = ascend::InputIndex(entry, "filter");
  if (filter < entry.inputs.size() && !AxisLetters(entry.inputs[filter].origin_format).empty())
    SetFormatAttr(entry, "filter_format", entry.inputs[filter].origin_format);
  return entry.attrs;
}

}  // namespace mortise::host
