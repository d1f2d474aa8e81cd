#pragma once

#include <string>

namespace mortise::cli {

// Runs Graphviz's dot on the graphs in `source`, and returns their layouts in its json0 format, one after another.
// As a program and not a library, it costs nothing until a page is asked for, and need not ship with the command.
std::string RunDot(const std::string& source);

}  // namespace mortise::cli
