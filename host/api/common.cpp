#include <boost/container/small_vector.hpp>
#include <cstdlib>
#include <cstring>

#include "api/handles.hpp"

namespace mortise::host {

MortiseType ToApi(const ValueType& type) {
  return {sizeof(MortiseType), static_cast<int32_t>(type.data_type), type.kind,
          type.shape ? static_cast<int32_t>(type.shape->size()) : MORTISE_UNKNOWN,
          type.shape ? type.shape->data() : nullptr};
}

ValueType ReadType(const MortiseType* type) {
  const MortiseType given = ReadStruct(type, "type");
  if (given.rank > 0) NotNull(given.dims, "dims");
  ValueType result{static_cast<DataType>(given.data_type), std::nullopt, given.flags};
  if (given.rank >= 0) result.shape.emplace(given.dims, given.dims + given.rank);
  return result;
}

void CheckCount(const void* list, size_t count, const std::vector<Port>& ports, const char* role) {
  if (count != ports.size() || (count > 0 && list == nullptr)) {
    Reject(list == nullptr ? 0 : count, " ", role, " were given; the model has ", ports.size());
  }
}

std::vector<std::string> ReadList(const char* const* strings) {
  std::vector<std::string> list;
  for (; strings != nullptr && *strings != nullptr; ++strings) list.emplace_back(*strings);
  return list;
}

char* CopyText(const std::string& text) {
  char* copy = strdup(text.c_str());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

void HandOut(std::span<PlacedTensor> tensors, MortiseTensor** handles, const uint8_t* skipped) {
  boost::container::small_vector<std::pair<size_t, std::unique_ptr<MortiseTensor>>, 32> made;
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (skipped != nullptr && skipped[i] != 0) continue;
    if (handles[i] == nullptr) made.emplace_back(i, std::make_unique<MortiseTensor>(std::move(tensors[i])));
  }
  for (auto& [position, handle] : made) handles[position] = handle.release();
}

}  // namespace mortise::host

const char* MortiseVersion() { return MORTISE_VERSION; }

int32_t MortiseStatusCode(const MortiseStatus* status) {
  return status != nullptr ? static_cast<int32_t>(status->code) : MORTISE_OK;
}

const char* MortiseStatusMessage(const MortiseStatus* status) {
  return status != nullptr ? status->message.c_str() : "";
}

void MortiseStatusRelease(MortiseStatus* status) { mortise::host::ReleaseStatus(status); }

void MortiseTextRelease(char* text) { std::free(text); }
