// The definitions of every domain. Each function lists one family, and is defined in the file that it names.
#pragma once

#include "ops/op_def.hpp"

namespace mortise::host {

inline constexpr const char* kAscendDomain = "ascend";

// onnx/
OpDefs ControlFlowOps();
OpDefs ElementwiseOps();
OpDefs GeneratorOps();
OpDefs IndexingOps();
OpDefs MovementOps();
OpDefs NormalizationOps();
OpDefs ProductOps();
OpDefs ReductionOps();
OpDefs SignalAndTextOps();
OpDefs UnofficialOps();
OpDefs WindowOps();

// microsoft/
OpDefs MicrosoftActivationOps();
OpDefs MicrosoftAttentionOps();
OpDefs MicrosoftBlockQuantizedOps();
OpDefs MicrosoftFusedOps();
OpDefs MicrosoftNormalizationOps();
OpDefs MicrosoftQuantizedOps();

// ml/
OpDefs MicrosoftMlOps();
OpDefs MlModelOps();
OpDefs PreprocessingOps();

// ascend/definitions.cpp. The thin host has none.
OpDefs AscendOps();

}  // namespace mortise::host
