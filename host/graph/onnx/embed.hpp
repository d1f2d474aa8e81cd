// Functions and attributes are kept as ONNX's messages, and saved in compiled models. Their tensors must not depend on
// files beside the model, so these read any external data into the messages.
#pragma once

#include "graph/onnx/protos.hpp"

namespace mortise::host {

void EmbedExternalData(onnx::AttributeProto& attribute, DataSource source);
void EmbedExternalData(onnx::FunctionProto& function, DataSource source);

}  // namespace mortise::host
