#include "arrays.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <span>

#include "maps.hpp"

namespace mortise::python {
namespace {

struct SharedType {
  int32_t ours;
  int numpy;
};

constexpr std::array<SharedType, 14> kSharedTypes{{
    {MORTISE_FLOAT32, NPY_FLOAT32},
    {MORTISE_INT64, NPY_INT64},
    {MORTISE_INT32, NPY_INT32},
    {MORTISE_BOOL, NPY_BOOL},
    {MORTISE_FLOAT16, NPY_FLOAT16},
    {MORTISE_FLOAT64, NPY_FLOAT64},
    {MORTISE_UINT8, NPY_UINT8},
    {MORTISE_INT8, NPY_INT8},
    {MORTISE_UINT16, NPY_UINT16},
    {MORTISE_INT16, NPY_INT16},
    {MORTISE_UINT32, NPY_UINT32},
    {MORTISE_UINT64, NPY_UINT64},
    {MORTISE_COMPLEX64, NPY_COMPLEX64},
    {MORTISE_COMPLEX128, NPY_COMPLEX128},
}};

nb::object Converter(const char* name) { return nb::module_::import_("mortise._values").attr(name); }

nb::object StealOrThrow(PyObject* object) {
  if (object == nullptr) nb::raise_python_error();
  return nb::steal(object);
}

PyArrayObject* AsNumPy(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

nb::object WithOwner(nb::object array, nb::object owner) {
  if (PyArray_SetBaseObject(AsNumPy(array), owner.release().ptr()) != 0) nb::raise_python_error();
  return array;
}

// MORTISE_UNDEFINED unless the library can read the value where it lies.
int32_t TypeIfDense(nb::handle value) {
  if (!PyArray_CheckExact(value.ptr()) || !PyArray_ISCARRAY_RO(AsNumPy(value))) return MORTISE_UNDEFINED;
  const auto* found = std::ranges::find(kSharedTypes, PyArray_TYPE(AsNumPy(value)), &SharedType::numpy);
  return found != kSharedTypes.end() ? found->ours : MORTISE_UNDEFINED;
}

MortiseTensor* Over(PyArrayObject* bytes, int32_t data_type, uint32_t flags, std::span<const int64_t> dims) {
  MortiseTensor* tensor = nullptr;
  detail::Check(MortiseTensorCreate(data_type, flags, dims.data(), dims.size(), PyArray_DATA(bytes),
                                    PyArray_NBYTES(bytes), &tensor));
  return tensor;
}

}  // namespace

void ImportNumPy() {
  if (PyArray_ImportNumPyAPI() < 0) nb::raise_python_error();
}

Tensors::~Tensors() {
  for (const size_t position : lent_) handles_[position] = nullptr;
  for (MortiseTensor* handle : handles_) MortiseTensorRelease(handle);
}

void Tensors::Borrow(size_t position, nb::handle value, const MortisePort* port) {
  if ((port == nullptr || port->type->flags == 0) && TryDense(position, value)) return;
  BorrowPacked(position, port == nullptr ? Converter("pack")(value)
                                         : Converter("pack_input")(value, DecodeText(port->name), port->type->data_type,
                                                                   port->type->flags));
}

void Tensors::BorrowAny(size_t position, nb::handle value, const MortisePort* port) {
  if (!TryLending(position, value)) Borrow(position, value, port);
}

void Tensors::BorrowTarget(size_t position, nb::handle value, const MortisePort* output) {
  if (TryLending(position, value)) return;
  if (PyArray_CheckExact(value.ptr()) && PyArray_ISWRITEABLE(AsNumPy(value)) && TryDense(position, value)) return;
  const std::string role = output != nullptr ? StrCat("output '", output->name, "'") : "the target";
  BorrowPacked(position, Converter("pack_target")(value, DecodeText(role)));
}

bool Tensors::TryLending(size_t position, nb::handle value) {
  if (PyArray_CheckExact(value.ptr()) || !nb::isinstance<Tensor>(value)) return false;
  MortiseTensor* handle = nb::cast<const Tensor&>(value).get();
  lent_.push_back(position);
  handles_[position] = handle;
  return true;
}

bool Tensors::TryDense(size_t position, nb::handle value) {
  const int32_t data_type = TypeIfDense(value);
  if (data_type == MORTISE_UNDEFINED) return false;
  PyArrayObject* array = AsNumPy(value);
  handles_[position] = Over(array, data_type, 0, {PyArray_DIMS(array), static_cast<size_t>(PyArray_NDIM(array))});
  return true;
}

void Tensors::BorrowPacked(size_t position, const nb::object& packed) {
  const auto [data_type, flags, dims, bytes] = nb::cast<std::tuple<int32_t, uint32_t, Shape, nb::object>>(packed);
  handles_[position] = Over(AsNumPy(packed_.emplace_back(bytes)), data_type, flags, dims);
}

nb::object Tensors::Take(size_t position) {
  const nb::capsule owner(handles_[position],
                          [](void* owned) noexcept { MortiseTensorRelease(static_cast<MortiseTensor*>(owned)); });
  return ViewTensor(Release(position), owner);
}

nb::object ViewTensor(const MortiseTensor* tensor, const nb::object& owner) {
  const MortiseType& type = *MortiseTensorType(tensor);
  void* data = MortiseTensorData(tensor);
  const auto* shared = std::ranges::find(kSharedTypes, type.data_type, &SharedType::ours);
  if (type.flags == 0 && shared != kSharedTypes.end()) {
    return WithOwner(StealOrThrow(PyArray_SimpleNewFromData(type.rank, type.dims, shared->numpy, data)), owner);
  }
  if ((type.flags & MORTISE_VALUE_EMPTY) == 0 && IsMap(static_cast<DataType>(type.data_type)))
    return MapsToPython(tensor);
  const auto byte_size = static_cast<npy_intp>(MortiseTensorByteSize(tensor));
  const nb::object bytes = WithOwner(StealOrThrow(PyArray_SimpleNewFromData(1, &byte_size, NPY_UINT8, data)), owner);
  return Converter("unpack")(type.data_type, type.flags, Shape(type.dims, type.dims + std::max(type.rank, 0)), bytes);
}

nb::tuple ViewDlpack(nb::handle capsule) {
  using Foreign = nb::ndarray<nb::ro>;
  auto foreign = std::make_unique<Foreign>();
  nb::ndarray<> writable;
  const bool is_writable = nb::try_cast(capsule, writable, false);
  if (is_writable) {
    *foreign = Foreign(writable);
  } else if (!nb::try_cast(capsule, *foreign, false)) {
    throw nb::value_error("__dlpack__ gave no tensor that can be read");
  }
  const nb::dlpack::dtype type = foreign->dtype();
  if (type.lanes != 1 || type.bits % 8 != 0) throw nb::value_error("its elements are vectors, or narrower than a byte");
  const int width = type.bits / 8;
  Shape strides(foreign->stride_ptr(), foreign->stride_ptr() + foreign->ndim());
  for (int64_t& stride : strides) stride *= width;
  const nb::object array = StealOrThrow(
      PyArray_New(&PyArray_Type, static_cast<int>(foreign->ndim()), foreign->shape_ptr(), NPY_VOID, strides.data(),
                  const_cast<void*>(foreign->data()), width, is_writable ? NPY_ARRAY_WRITEABLE : 0, nullptr));
  const int device = foreign->device_type();
  const nb::capsule owner(foreign.release(), [](void* owned) noexcept { delete static_cast<Foreign*>(owned); });
  return nb::make_tuple(WithOwner(array, owner), type.code, device);
}

nb::object OfferDlpack(nb::handle array, uint8_t code) {
  if (!PyArray_Check(array.ptr()) || !PyArray_ISCARRAY(AsNumPy(array)))
    throw nb::buffer_error("only a dense array that may be written can be offered");
  PyArrayObject* dense = AsNumPy(array);
  const std::vector<size_t> dims(PyArray_DIMS(dense), PyArray_DIMS(dense) + PyArray_NDIM(dense));
  const nb::dlpack::dtype type{code, static_cast<uint8_t>(8 * PyArray_ITEMSIZE(dense)), 1};
  return nb::ndarray<nb::array_api, nb::device::cpu>(PyArray_DATA(dense), dims.size(), dims.data(), array, nullptr,
                                                     type)
      .cast();
}

}  // namespace mortise::python
