// libonnx's schemas, each built when it is first asked for. Its own registry builds all of them at once, which takes
// longer than loading a small model does.
#pragma once

#include <onnx/defs/schema.h>

#include <limits>
#include <string_view>

#include "graph/onnx/namespace.hpp"

namespace mortise::host {

// The newest version that is not after `opset`, or null. Schemas live as long as the process. Calls may overlap.
const onnx::OpSchema* FindOnnxSchema(std::string_view domain, std::string_view type,
                                     int opset = std::numeric_limits<int>::max());

}  // namespace mortise::host
