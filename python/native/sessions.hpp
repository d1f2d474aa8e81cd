// What the binding does with a session, besides running it.
#pragma once

#include <string>

#include "calls.hpp"
#include "mortise/diagnostics.hpp"

namespace mortise::python {

// Each sample lists the model's inputs. One that is None is made up, or taken from the dumps. Returns JSON.
std::string CompareSamples(const Session& session, const CompareOptions& options, const nb::iterable& samples);

// `inputs` are examples, of which only the types and shapes count. None is an input that is left out.
Session SessionForNode(const Host& host, const SessionOptions& options, const std::string& op_type,
                       const std::string& domain, int32_t opset, const nb::list& inputs, const nb::dict& attributes,
                       size_t output_count);

// As plain dictionaries, with the C API's names.
nb::dict DescToPython(const MortiseModelDesc& desc);

}  // namespace mortise::python
