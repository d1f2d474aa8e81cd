// Operators that files have in the default domain at opsets where ONNX does not define them.
#pragma once

#include <string_view>

#include "ops/op_def.hpp"

namespace mortise::host {

// The form that an operator had in files before ONNX took it in, or null. It lives as long as the process.
const OpDef* FindForerunner(std::string_view type);

// Whether it is one of ONNX's experimental operators, whose names have been free since opset 10.
bool IsRetired(std::string_view type, int opset);

// The part of UnofficialOps that is in unofficial_retired.cpp.
OpDefs RetiredOps();

}  // namespace mortise::host
