// Concat, by which a decoder's cache grows. It has one launch for each input.
#pragma once

#include "mortise/kernel.hpp"

namespace opencl_store {

// Throws a refusal if the inputs do not fill the output.
void PlanConcat(mortise::Node node, const mortise::RunningParam& param);
void Concat(const mortise::KernelContext& context);

}  // namespace opencl_store
