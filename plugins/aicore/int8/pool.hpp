// Pooling of quantised images.
#pragma once

#include "operation.hpp"

namespace mortise::aicore {

// For a MaxPool of bytes, a QLinearAveragePool or a QLinearGlobalAveragePool.
Factory MakeBytePool;

}  // namespace mortise::aicore
