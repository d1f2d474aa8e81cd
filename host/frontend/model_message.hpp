#pragma once

#include <google/protobuf/io/coded_stream.h>

#include "graph/onnx/namespace.hpp"

namespace mortise::host {

// As ParseFromCodedStream, for a stream of `size` bytes. It takes about half the time on a model that is mostly
// weights, since it gives each its memory at once, and not by a page fault for every page.
bool ParseModelMessage(google::protobuf::io::CodedInputStream& stream, int size, onnx::ModelProto& model);

}  // namespace mortise::host
