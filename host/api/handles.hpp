// What the C API's handles are, and the chores that its functions share.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/guarded.hpp"
#include "graph/model_io.hpp"
#include "mortise/mortise.h"
#include "runtime/placed_tensor.hpp"

namespace mortise::host {

class Registry;
struct RegistryOptions;

// Borrows the shape.
MortiseType ToApi(const ValueType& type);

inline std::string TextOf(const char* text) { return text != nullptr ? text : ""; }

// `role` is "inputs" or "outputs".
void CheckCount(const void* list, size_t count, const std::vector<Port>& ports, const char* role);

std::vector<std::string> ReadList(const char* const* strings);

// For MortiseTextRelease to free.
char* CopyText(const std::string& text);

template <class T>
T& NotNull(T* pointer, const char* name) {
  if (pointer == nullptr) Reject("the argument '", name, "' is null");
  return *pointer;
}

// Sets the handles that are null and not skipped, all or none.
void HandOut(std::span<PlacedTensor> tensors, MortiseTensor** handles, const uint8_t* skipped = nullptr);

// A caller built against a later header has a longer struct. The fields that we do not know must be zero, since
// ignoring one that is set would silently drop a request.
template <class Struct>
Struct ReadStruct(const Struct* given, const char* name) {
  const size_t size = NotNull(given, name).struct_size;
  if (size == 0) Reject("the struct_size of '", name, "' is not set");
  const std::string_view bytes(reinterpret_cast<const char*>(given), size);
  const Struct ours = ReadVersioned(*given);
  bool asks_for_more = bytes.find_first_not_of('\0', sizeof ours) != std::string_view::npos;
  if constexpr (requires { ours.reserved; }) asks_for_more = asks_for_more || ours.reserved != 0;
  if (asks_for_more) Reject("'", name, "' sets a field that is newer than Mortise ", MortiseVersion());
  return ours;
}

template <class Options>
Options ReadOptions(const Options* options) {
  return options != nullptr ? ReadStruct(options, "options") : Options{};
}

ValueType ReadType(const MortiseType* type);
RegistryOptions ReadHostOptions(const MortiseHostOptions* plain);

}  // namespace mortise::host

struct MortiseHost {
  // Each call looks at the files again, so take it once for each thing that the user asks.
  std::function<std::shared_ptr<const mortise::host::Registry>()> registry;
};

struct MortiseTensor {
  explicit MortiseTensor(mortise::host::PlacedTensor value)
      : placed(std::move(value)), type(ToApi(placed.tensor.type)), place(placed.place()) {}
  explicit MortiseTensor(mortise::host::Tensor value)
      : MortiseTensor(mortise::host::PlacedTensor{nullptr, std::move(value)}) {}
  MortiseTensor(const MortiseTensor&) = delete;
  MortiseTensor& operator=(const MortiseTensor&) = delete;

  mortise::host::PlacedTensor placed;
  MortiseType type;
  std::string place;
};
