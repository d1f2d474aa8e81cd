#include "tools/random_inputs.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "base/error.hpp"
#include "mortise/bytes.hpp"
#include "mortise/float16.hpp"

namespace mortise::host {
namespace {

// The standard fixes this engine's numbers but not its distributions', and a seed should mean the same everywhere.
using Engine = std::mt19937_64;

template <class T>
void FillFloats(Tensor& tensor, Engine& engine) {
  std::generate_n(static_cast<T*>(tensor.data.get()), tensor.byte_size / sizeof(T),
                  [&] { return T(static_cast<float>(engine() >> 40) * 0x1p-23F - 1); });
}

Tensor RandomTensor(DataType type, const Shape& shape, Engine& engine) {
  if (type == DataType::kString) {
    std::vector<std::string> strings(CheckedElementCount(shape));
    std::ranges::generate(strings, [&] { return std::to_string(engine() % 100); });
    return Tensor::FromBytes({type, shape}, PackStrings(strings));
  }
  Tensor tensor = Tensor::Allocate(type, shape);
  if (type == DataType::kFloat32 || type == DataType::kComplex64) {
    FillFloats<float>(tensor, engine);
  } else if (type == DataType::kFloat64 || type == DataType::kComplex128) {
    FillFloats<double>(tensor, engine);
  } else if (type == DataType::kFloat16) {
    FillFloats<Float16>(tensor, engine);
  } else if (type == DataType::kBFloat16) {
    FillFloats<BFloat16>(tensor, engine);
  } else {
    auto* bytes = static_cast<uint8_t*>(tensor.data.get());
    const size_t width = DenseByteSize(type, 1);
    for (size_t i = 0; i < tensor.byte_size; ++i) bytes[i] = i % width == 0 ? engine() % 2 : 0;
  }
  return tensor;
}

}  // namespace

std::map<std::string, int64_t> NamedSizes(std::span<const Port> inputs, std::span<const Tensor> tensors) {
  std::map<std::string, int64_t> sizes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Shape>& shape = tensors[i].data ? tensors[i].type.shape : inputs[i].type.shape;
    for (size_t axis = 0; shape && axis < std::min(shape->size(), inputs[i].dim_names.size()); ++axis) {
      if ((*shape)[axis] >= 0) sizes.emplace(inputs[i].dim_names[axis], (*shape)[axis]);
    }
  }
  sizes.erase("");
  return sizes;
}

bool ChooseGear(std::span<const Gear> gears, std::span<const Tensor> tensors, std::span<Port> inputs) {
  const auto agrees = [&](const Gear& gear) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const ValueType& known = tensors[i].data ? tensors[i].type : inputs[i].type;
      if (CommonType(known, gear.inputs[i]).shape != known.shape) return false;
    }
    return true;
  };
  const auto gear = std::ranges::find_if(gears, agrees);
  for (size_t i = 0; gear != gears.end() && i < inputs.size(); ++i) inputs[i].type = gear->inputs[i];
  return gear != gears.end();
}

void FillRandomInputs(std::span<const Port> inputs, uint64_t seed, std::span<Tensor> tensors) {
  const std::map<std::string, int64_t> sizes = NamedSizes(inputs, tensors);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Port& input = inputs[i];
    if (tensors[i].data) continue;
    if ((input.type.kind & MORTISE_VALUE_OPTIONAL) != 0) {
      tensors[i] = Tensor::EmptyOptional(input.type);
      continue;
    }
    if (input.default_value) {
      tensors[i] = *input.default_value;
      continue;
    }
    if (IsMap(input.type.data_type)) Reject("cannot make up input '", input.name, "', which is a map; give a file");
    if (input.type.kind != 0 || !input.type.shape) {
      Reject("cannot make up input '", input.name, "': the model says only ", ToString(input),
             "; give a file or a shape");
    }
    Shape shape = *input.type.shape;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const auto named = sizes.find(input.dim_names[axis]);
      if (shape[axis] < 0) shape[axis] = named != sizes.end() ? named->second : SmallSize(input.ranges[axis]);
    }
    Engine engine(seed + i);
    tensors[i] = RandomTensor(input.type.data_type, shape, engine);
  }
}

}  // namespace mortise::host
