#include "models.hpp"

#include <onnx/defs/parser.h>

#include <stdexcept>

std::string ModelBytes(const std::string& graph) {
  const std::string text =
      "<ir_version: 10, opset_import: [\"\": 21, \"ai.onnx.ml\": 1, \"com.example\": 1, \"com.microsoft\": 1]>\n" +
      graph;
  ONNX_NAMESPACE::ModelProto model;
  const auto status = ONNX_NAMESPACE::OnnxParser::Parse(model, text);
  if (!status.IsOK()) throw std::invalid_argument(status.ErrorMessage());
  return model.SerializeAsString();
}
