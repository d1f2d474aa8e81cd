// What all of the provider uses: its name, ONNX's messages, and errors as ONNX Runtime takes them.
#pragma once

#include <onnx/onnx_pb.h>
#include <onnxruntime_cxx_api.h>

#include "mortise/mortise.hpp"

namespace mortise::ort {

namespace onnx = ::ONNX_NAMESPACE;

// Also the domain of the nodes that ONNX Runtime puts in place of those that we claim.
inline constexpr const char* kProviderName = "MortiseExecutionProvider";

template <class... Parts>
[[noreturn]] void Throw(Code code, const Parts&... message) {
  throw Error(code, StrCat(message...));
}

// No failure is ORT_EP_FAIL, after which ONNX Runtime's Python package would drop the provider and try again.
template <class Body>
OrtStatus* Guarded(const Body& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const Error& error) {
    const OrtErrorCode code = error.code() == Code::kInvalidArgument ? ORT_INVALID_ARGUMENT : ORT_FAIL;
    return Ort::GetApi().CreateStatus(code, error.what());
  } catch (const Ort::Exception& error) {
    return Ort::GetApi().CreateStatus(error.GetOrtErrorCode(), error.what());
  } catch (const std::exception& error) {
    return Ort::GetApi().CreateStatus(ORT_FAIL, error.what());
  }
}

}  // namespace mortise::ort
