#pragma once

#include "tools/output/output.hpp"
#include "tools/page/diagram.hpp"

namespace mortise::cli {

// The diagram in columns, with coordinates, as assets/graph.js reads it: "width", "height", "boxes", "frames" and
// "arrows". Graphviz is given only numbers and sizes, so nothing in a model's names can reach it.
Json Draw(const Diagram& diagram);

}  // namespace mortise::cli
