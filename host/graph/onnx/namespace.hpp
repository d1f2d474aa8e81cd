// libonnx's namespace is a choice of its build. Ours is private, and an installed library's is usually `onnx`.
#pragma once

#include <onnx/onnx_pb.h>

namespace mortise::host {

namespace onnx = ::ONNX_NAMESPACE;

}  // namespace mortise::host
