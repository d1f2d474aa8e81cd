// NumPy's .npy format.
#pragma once

#include <string>
#include <string_view>

#include "graph/tensor.hpp"

namespace mortise::host {

// Versions 1 to 3, in either order of axes and of bytes. NumPy saves the types that it lacks, such as bfloat16, as
// plain bytes. Those are read as `expected`, unless the file shows that they cannot be of that type.
Tensor ParseNpy(std::string_view file, DataType expected);

std::string FormatNpy(const Tensor& tensor);

}  // namespace mortise::host
