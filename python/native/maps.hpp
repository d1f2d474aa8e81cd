#pragma once

#include "calls.hpp"

namespace mortise::python {

// A dict for a map, and a list of them for a sequence of maps. A classifier gives one for each row, so it is done here.
nb::object MapsToPython(const MortiseTensor* tensor);

}  // namespace mortise::python
