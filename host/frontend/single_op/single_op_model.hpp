// An entry of a single-op file as a model.
//
// The operator is one node of the domain "ascend", on tensors in their origin shapes, with a TransData for each that is
// stored in another way. If it has a prototype, its decomposition into ONNX operators is the body of a function.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "frontend/single_op/parser.hpp"
#include "ops/domains.hpp"

namespace mortise::host {

// The attributes of a completed entry as its decomposition and the stores get them. Those that give an output's type
// have the declared one, and those of a window are in the order of the image, which data_format then names. Throws if
// an attribute contradicts the tensors.
std::vector<SingleOpAttr> AttrsForStores(SingleOpBuildParam entry);

// A serialized ONNX model, whose inputs are those that are neither absent nor constant. Throws if the entry contradicts
// itself. It warns of a form of the operator that has no decomposition, and leaves that to the stores.
std::string SingleOpToOnnx(const SingleOpBuildParam& entry, const Log& log);

// Gives the inputs and outputs of that model, once imported, what ONNX cannot say: ranges, origins and formats.
void DescribeSingleOpPorts(const SingleOpBuildParam& entry, Model& model);

// Both steps, and the import between them.
Model MakeSingleOpModel(const SingleOpBuildParam& entry, const Log& log);

}  // namespace mortise::host
