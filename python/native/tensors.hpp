// The library's own tensors, which may be in a store's memory: those that Python holds, and those of a state.
#pragma once

#include <string>

#include "calls.hpp"

namespace mortise::python {

// The base class of mortise.Tensor, and copy_tensor.
void BindTensor(nb::module_& module);

Tensor AllocateTensor(const Session& session, int32_t data_type, const Shape& dims, const std::string& place);

// `position` is among the session's state inputs.
nb::object ReadState(const Session& session, const State& state, size_t position);
void WriteState(const Session& session, const State& state, size_t position, nb::handle value);

}  // namespace mortise::python
