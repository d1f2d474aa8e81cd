#include "api/handles.hpp"
#include "api/open.hpp"
#include "frontend/tensor_file.hpp"

using namespace mortise::host;
using mortise::DataType;
using mortise::Shape;

namespace {

Tensor Borrow(ValueType type, void* data, size_t byte_size) {
  const bool is_complex = type.data_type == DataType::kComplex64 || type.data_type == DataType::kComplex128;
  const size_t width = mortise::DenseByteSize(type.data_type, 1) / (is_complex ? 2 : 1);
  const size_t alignment = type.is_plannable() ? width : sizeof(uint64_t);
  if (reinterpret_cast<uintptr_t>(data) % alignment != 0) Reject("the data is not aligned to ", alignment, " bytes");
  Tensor tensor{std::move(type), Buffer::Borrow(data, byte_size), byte_size};
  tensor.Validate();
  return tensor;
}

}  // namespace

MortiseStatus* MortiseTensorCreate(int32_t data_type, uint32_t flags, const int64_t* dims, size_t rank,
                                   const void* data, size_t byte_size, MortiseTensor** tensor) {
  return Guarded([&] {
    MortiseTensor*& result = NotNull(tensor, "tensor");
    if ((flags & ~(MORTISE_VALUE_SEQUENCE | MORTISE_VALUE_OPTIONAL | MORTISE_VALUE_EMPTY)) != 0) {
      Reject("the flags are ", flags, "; a tensor can be only a sequence, optional or empty");
    }
    if (rank > 0) NotNull(dims, "dims");
    ValueType type{static_cast<DataType>(data_type), Shape(dims, dims + rank), flags};
    if ((flags & MORTISE_VALUE_EMPTY) != 0) {
      result = new MortiseTensor(Tensor::EmptyOptional(type));
    } else if (data != nullptr) {
      result = new MortiseTensor(Borrow(std::move(type), const_cast<void*>(data), byte_size));
    } else {
      if (flags != 0) Reject("a sequence or an optional needs its data");
      result = new MortiseTensor(Tensor::Allocate(type.data_type, *type.shape));
    }
  });
}

MortiseStatus* MortiseTensorAllocate(const MortiseSession* session, const char* place, int32_t data_type,
                                     const int64_t* dims, size_t rank, MortiseTensor** tensor) {
  return Guarded([&] {
    MortiseTensor*& result = NotNull(tensor, "tensor");
    if (rank > 0) NotNull(dims, "dims");
    if (!SessionOf(session).settings().names("target").empty())
      Reject("a session that compiles for a target has no memory");
    std::shared_ptr<const StoreSet> stores = SessionOf(session).executable(0)->compiled().stores;
    const Space space = FindPlace(*stores, &NotNull(place, "place"));
    const ValueType type{static_cast<DataType>(data_type), Shape(dims, dims + rank)};
    result = new MortiseTensor(PlacedTensor::Allocate(std::move(stores), space, type));
  });
}

MortiseStatus* MortiseTensorLoad(const char* path, const MortiseType* expected, MortiseTensor** tensor) {
  return Guarded([&] {
    MortiseTensor*& result = NotNull(tensor, "tensor");
    const ValueType type = expected != nullptr ? ReadType(expected) : ValueType();
    result = new MortiseTensor(LoadTensor(&NotNull(path, "path"), type));
  });
}

MortiseStatus* MortiseTensorSave(const MortiseTensor* tensor, const char* path) {
  return Guarded([&] { SaveTensor(&NotNull(path, "path"), NotNull(tensor, "tensor").placed.OnHost()); });
}

void MortiseTensorRelease(MortiseTensor* tensor) { delete tensor; }

const MortiseType* MortiseTensorType(const MortiseTensor* tensor) { return &tensor->type; }

void* MortiseTensorData(const MortiseTensor* tensor) { return tensor->placed.address(); }

size_t MortiseTensorByteSize(const MortiseTensor* tensor) { return tensor->placed.tensor.byte_size; }

const char* MortiseTensorPlace(const MortiseTensor* tensor) { return tensor->place.c_str(); }

MortiseStatus* MortiseTensorCopy(const MortiseTensor* from, MortiseTensor* to) {
  return Guarded([&] { CopyTensor(NotNull(from, "from").placed, NotNull(to, "to").placed); });
}
