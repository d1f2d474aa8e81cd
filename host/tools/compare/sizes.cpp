#include "tools/compare/sizes.hpp"

#include <algorithm>
#include <map>

#include "tools/random_inputs.hpp"

namespace mortise::host {
namespace {

struct Sizing {
  int64_t batch;   // For a first axis.
  int64_t length;  // For the others, and `step` more for each further name.
  int64_t step;
};

// Networks that halve an image and double it again need multiples of 32, and some need sizes of different names to be
// equal. The last is past the usual tiles, and no multiple of any.
constexpr Sizing kSizings[] = {{1, 1, 0}, {2, 7, 0}, {3, 17, 2}, {1, 32, 32}, {2, 131, 0}};
constexpr double kMostElements = 4e6;
constexpr size_t kMostGears = 8;

std::vector<Port> Sized(std::vector<Port> inputs, std::span<const Tensor> given, const Sizing& sizing) {
  std::map<std::string, int64_t> sizes = NamedSizes(inputs, given);
  int64_t next_length = sizing.length;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Port& input = inputs[i];
    if (given[i].data || input.default_value || input.type.kind != 0 || !input.type.shape) continue;
    Shape& shape = *input.type.shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] >= 0) continue;
      const std::string& name = input.dim_names[axis];
      const bool is_batch = axis == 0 && std::ranges::contains(shape | std::views::drop(1), MORTISE_UNKNOWN);
      // Where nothing else is open, the batch takes the lengths, unless that makes the input large.
      const bool is_large = axis == 0 && !is_batch && ElementCount(Dims(shape).subspan(1)) > 4096;
      // Those without a name go by their position, so that ids and their mask agree.
      const auto [size, is_new] = sizes.try_emplace(name.empty() ? StrCat(" ", axis) : name, sizing.batch);
      if (is_new && !is_batch && !is_large) size->second = std::exchange(next_length, next_length + sizing.step);
      const auto [low, high] = input.ranges[axis];
      shape[axis] = size->second = std::max(low, high < 0 ? size->second : std::min(size->second, high));
    }
  }
  return inputs;
}

double ElementsOf(const std::vector<Port>& inputs) {
  double total = 0;
  for (const Port& input : inputs) {
    if (input.type.has_static_shape())
      total += std::ranges::fold_left(*input.type.shape, 1.0, std::multiplies<double>());
  }
  return total;
}

}  // namespace

std::vector<std::vector<Port>> SizesToTry(const ModelDesc& desc, std::span<const Tensor> given) {
  std::vector<std::vector<Port>> choices;
  const auto add = [&](std::vector<Port> inputs) {
    const auto is_same = [&](const std::vector<Port>& other) {
      return std::ranges::equal(inputs, other, {}, &Port::type, &Port::type);
    };
    if (std::ranges::none_of(choices, is_same)) choices.push_back(std::move(inputs));
  };
  for (const Gear& gear : desc.gears) {
    std::vector<Port> inputs = desc.inputs;
    if (choices.size() < kMostGears && ChooseGear({&gear, 1}, given, inputs)) add(std::move(inputs));
  }
  if (!desc.gears.empty()) return choices.empty() ? std::vector<std::vector<Port>>{desc.inputs} : choices;
  for (const Sizing& sizing : kSizings) {
    std::vector<Port> inputs = Sized(desc.inputs, given, sizing);
    if (choices.empty() || ElementsOf(inputs) <= std::max(kMostElements, 4 * ElementsOf(choices[0])))
      add(std::move(inputs));
  }
  return choices;
}

}  // namespace mortise::host
