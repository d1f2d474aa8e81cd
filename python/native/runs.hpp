// Runs of a session, which Ctrl-C stops.
#pragma once

#include "calls.hpp"
#include "stop_switch.hpp"

namespace mortise::python {

// `inputs` has a value for each of the model's, in order, and no other thread may change it. 0 seconds is no limit.
nb::list RunSession(const Session& session, const nb::list& inputs, double time_limit_seconds);

// `state` and `stop` may be null. `targets` has for each output None, for a new array; the name of a place, for a new
// tensor there; an array or a tensor, which is filled and returned; or an ellipsis, if it is not wanted.
nb::list RunSessionWith(const Session& session, const nb::list& inputs, double time_limit_seconds, const State* state,
                        const nb::list& targets, StopSwitch* stop);

}  // namespace mortise::python
