#pragma once

#include "mortise/kernel.hpp"

namespace mortise::aicpu {

// Copies input 0 to output 0. Cast and Dropout use it too, where they change nothing.
void Identity(const KernelContext& context);

}  // namespace mortise::aicpu
