// The table of aicpu's operators of ai.onnx.ml.
#include "operators.hpp"

namespace mortise::aicpu {

std::vector<Op> MlOperators() { return {}; }

}  // namespace mortise::aicpu
