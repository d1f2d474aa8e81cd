// The maps of ai.onnx.ml. A value holds one of them, with rank 0, or a sequence of them, with rank 1.
#pragma once

#include <vector>

#include "graph/tensor.hpp"

namespace mortise::host {

// Both are of rank 1 and of one length.
struct Map {
  Tensor keys;
  Tensor values;
};

std::vector<Map> MapsIn(const Tensor& value);
// Throws unless every map has the keys and values that `type` calls for.
Tensor TensorOfMaps(ValueType type, const std::vector<Map>& maps);

// The entries of all the value's maps, end to end, and within each map in the order of their keys.
Map SortedEntriesOf(const Tensor& value);

}  // namespace mortise::host
