#include "frontend/input_shapes.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "base/error.hpp"
#include "base/trim.hpp"

namespace mortise::host {
namespace {

// A separator at the end is dropped.
std::vector<std::string_view> SplitList(std::string_view text, char separator) {
  std::vector<std::string_view> items;
  for (const auto piece : std::views::split(text, separator)) items.push_back(Trim(std::string_view(piece)));
  if (!items.empty() && items.back().empty()) items.pop_back();
  return items;
}

int64_t ParseSize(std::string_view text, int64_t least, const char* wanted) {
  text = Trim(text);
  int64_t size = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
  if (error != std::errc() || end != text.end() || size < least)
    Reject("'", text, "' is no dimension; wanted ", wanted);
  return size;
}

DimRange ParseRange(std::string_view text) {
  constexpr const char* kWanted = "a size, LOW~HIGH, or -1 to leave it open";
  const size_t tilde = text.find('~');
  if (tilde == std::string_view::npos) {
    const int64_t size = ParseSize(text, MORTISE_UNKNOWN, kWanted);
    return size == MORTISE_UNKNOWN ? DimRange() : DimRange{size, size};
  }
  const DimRange range{ParseSize(text.substr(0, tilde), 0, kWanted), ParseSize(text.substr(tilde + 1), -1, kWanted)};
  if (range.high != MORTISE_UNKNOWN && range.low > range.high) Reject("the range '", text, "' starts above its end");
  return range;
}

void Narrow(Port& input, std::string_view text) {
  // atc's --input_shape_range puts the dimensions in brackets.
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::vector<DimRange> ranges;
  for (const std::string_view dim : SplitList(text, ',')) ranges.push_back(ParseRange(dim));
  Shape lows;
  Shape highs;
  for (size_t axis = 0; axis < ranges.size(); ++axis) {
    if (ranges[axis] == DimRange() && input.ranges.size() == ranges.size()) ranges[axis] = input.ranges[axis];
    lows.push_back(ranges[axis].low);
    highs.push_back(ranges[axis].high);
  }
  CheckLimits({input.type.data_type, lows});
  for (const Shape& corner : {highs, lows}) CheckInput(input, {input.type.data_type, corner, input.type.kind});
  input.SetRanges(std::move(ranges));
}

std::vector<Shape> ParseChoices(const ShapeFlags& flags, DynamicType type) {
  const std::string& text = type == DynamicType::kBatch   ? flags.batch_sizes
                            : type == DynamicType::kImage ? flags.image_sizes
                                                          : flags.dims;
  const std::vector<std::string_view> gears = SplitList(text, type == DynamicType::kBatch ? ',' : ';');
  if (gears.size() > kMaxGears) Reject("wanted 2 to ", kMaxGears, " gears, not ", gears.size());
  std::vector<Shape> choices;
  for (const std::string_view gear : gears) {
    Shape choice;
    for (const std::string_view size : SplitList(gear, ',')) choice.push_back(ParseSize(size, 1, "a size from 1 up"));
    if (std::ranges::contains(choices, choice)) Reject("the gear ", choice, " is given twice");
    choices.push_back(std::move(choice));
  }
  if (choices.size() < 2) Reject("wanted 2 to ", kMaxGears, " gears, not ", choices.size());
  return choices;
}

void CheckOpenDims(const Port& input, DynamicType type) {
  if (!input.type.shape) Reject("the rank of input '", input.name, "' is unknown; give its shape");
  const Shape& shape = *input.type.shape;
  const auto open = std::ranges::count(shape, MORTISE_UNKNOWN);
  if (open > 0 && type == DynamicType::kBatch && (open > 1 || shape[0] != MORTISE_UNKNOWN)) {
    Reject("input '", input.name, "' is ", ToString(input), "; only its first dimension may be open");
  }
  // In both NCHW and NHWC, one of the two is the third dimension and the other is next to it.
  if (open > 0 && type == DynamicType::kImage && (shape.size() != 4 || open != 2 || shape[0] < 0 || shape[2] >= 0)) {
    Reject("input '", input.name, "' is ", ToString(input),
           "; wanted four dimensions, with only height and width open");
  }
}

Gear MakeGear(const ModelDesc& desc, const std::vector<size_t>& order, Shape choice) {
  Gear gear{std::move(choice)};
  for (const Port& input : desc.inputs) gear.inputs.push_back(input.type);
  size_t open = 0;
  for (const size_t input : order) {
    for (int64_t& dim : *gear.inputs[input].shape) {
      if (dim == MORTISE_UNKNOWN && !gear.choice.empty()) dim = gear.choice[open++ % gear.choice.size()];
    }
    CheckLimits(gear.inputs[input]);
    CheckInput(desc.inputs[input], gear.inputs[input]);
  }
  const size_t wanted = desc.dynamic_type == DynamicType::kDims    ? open
                        : desc.dynamic_type == DynamicType::kImage ? 2
                                                                   : 1;
  if (gear.choice.size() != wanted && wanted > 0) {
    Reject("the gear ", gear.choice, " has ", gear.choice.size(), " sizes; wanted ", wanted);
  }
  if (open == 0)
    Reject("no input has an open dimension for the gears to fill; -1 does not open one that the model fixes");
  return gear;
}

void AddGears(const ShapeFlags& flags, std::vector<size_t> order, ModelDesc& desc) {
  for (size_t input = 0; input < desc.inputs.size(); ++input) {
    CheckOpenDims(desc.inputs[input], desc.dynamic_type);
    if (!std::ranges::contains(order, input)) order.push_back(input);
  }
  for (Shape& choice : ParseChoices(flags, desc.dynamic_type))
    desc.gears.push_back(MakeGear(desc, order, std::move(choice)));
}

}  // namespace

std::vector<size_t> ApplyInputShapes(std::string_view text, std::vector<Port>& inputs) {
  std::vector<size_t> order;
  for (const std::string_view entry : SplitList(text, ';')) {
    const auto apply = [&] {
      // Names may hold colons, as TensorFlow's do.
      const size_t colon = entry.rfind(':');
      if (colon == std::string_view::npos) Reject("wanted NAME:DIM,DIM,...");
      const size_t input = FindPort(inputs, Trim(entry.substr(0, colon)), "input");
      if (std::ranges::contains(order, input)) Reject("the input is named twice");
      Narrow(inputs[order.emplace_back(input)], Trim(entry.substr(colon + 1)));
    };
    WithContext([&] { return StrCat("input shape '", entry, "'"); }, apply);
  }
  return order;
}

void ApplyShapeFlags(const ShapeFlags& flags, ModelDesc& desc) {
  const std::vector<size_t> order = ApplyInputShapes(flags.input_shapes, desc.inputs);
  for (const size_t input : order) desc.shape_order.push_back(desc.inputs[input].name);
  const std::array<std::tuple<DynamicType, const char*, const std::string&>, 3> kinds{
      {{DynamicType::kBatch, "dynamic_batch_size", flags.batch_sizes},
       {DynamicType::kImage, "dynamic_image_size", flags.image_sizes},
       {DynamicType::kDims, "dynamic_dims", flags.dims}}};
  for (const auto& [type, name, text] : kinds) {
    if (text.empty()) continue;
    if (!desc.gears.empty()) Reject("only one of dynamic_batch_size, dynamic_image_size and dynamic_dims may be given");
    desc.dynamic_type = type;
    WithContext([&] { return StrCat(name, " '", text, "'"); }, [&] { AddGears(flags, order, desc); });
  }
}

}  // namespace mortise::host
