// Attributes for the nodes that the host makes.
#pragma once

#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace mortise::host {

using Attributes = std::vector<Attribute>;

Attribute IntAttr(std::string name, int64_t value);
Attribute IntsAttr(std::string name, const Shape& values);
Attribute FloatAttr(std::string name, float value);
Attribute StringAttr(std::string name, const std::string& value);

}  // namespace mortise::host
