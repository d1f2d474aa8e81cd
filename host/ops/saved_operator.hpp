// An operator as plain bytes and back, for compiled models.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "graph/graph.hpp"

namespace mortise::host {

class OnnxLibrary;

struct SavedOperator {
  std::string node;
  int opset;
  std::map<std::string, ValueId> outer_names;
  std::shared_ptr<const OnnxLibrary> library;  // The opsets and functions of the model that it came from.
};

SavedOperator SaveOperator(const Operator& op);
std::shared_ptr<const Operator> RestoreOperator(const SavedOperator& saved);

std::string SaveLibrary(const OnnxLibrary& library);
std::shared_ptr<const OnnxLibrary> RestoreLibrary(const std::string& bytes);

}  // namespace mortise::host
