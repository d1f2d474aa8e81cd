// The statements that fill templates/operator.cpp and templates/operator.c.
#pragma once

#include "tools/new_plugin/signature.hpp"
#include "tools/new_plugin/source_text.hpp"

namespace mortise::cli {

// Each gives CHECKS, SHAPE_RULE, VARIABLES and ATTRIBUTES.
Fields CppOperatorCode(const Signature& signature);
Fields COperatorCode(const Signature& signature);

}  // namespace mortise::cli
