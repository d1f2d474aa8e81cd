// What the page draws, before it has coordinates.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tools/output/output.hpp"

namespace mortise::cli {

// An outline round a fused group, or round a body of an If, a Loop or a Scan.
struct Frame {
  std::string label;
  std::optional<size_t> group;  // In the report.
};

struct Box {
  // Where an arrow leaves a column, it ends in an exit, and goes on from an entry with the same label.
  enum class Kind { kNode, kInput, kOutput, kExit, kEntry };

  Kind kind;
  std::optional<size_t> node;  // In the report.
  std::string label;
  std::string type;
  std::vector<size_t> frames;  // Outermost first.
  size_t column = 0;
};

struct Diagram {
  std::vector<Frame> frames;
  std::vector<Box> boxes;                      // Producers first, if the model has them so; then exits and entries.
  std::set<std::pair<size_t, size_t>> arrows;  // From a box to a box.
  size_t column_count = 1;
};

// The nodes of an explain report that touch data: neither those that were folded, nor shape arithmetic.
Diagram MakeDiagram(const Json& report);

// Cuts where few arrows cross, into columns of about equal length. Afterwards no arrow leaves its column.
Diagram BreakIntoColumns(Diagram diagram, size_t column_count);

}  // namespace mortise::cli
