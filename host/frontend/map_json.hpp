#pragma once

#include <string_view>

#include "graph/tensor.hpp"

namespace mortise::host {

// An object is a map, and a list of objects a sequence of maps. JSON does not say which type of map, so `type` does.
Tensor ParseMapJson(std::string_view text, DataType type);

}  // namespace mortise::host
