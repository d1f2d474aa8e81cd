// Python's values as tensors, and back. Dense arrays of NumPy's own types cross here without a copy; mortise._values
// packs and unpacks all others.
#pragma once

#include <vector>

#include "calls.hpp"

namespace mortise::python {

void ImportNumPy();

// A list of the handles that the C API takes. It releases them, and keeps alive the arrays that they borrow.
class Tensors {
 public:
  explicit Tensors(size_t count) : handles_(count) {}
  Tensors(const Tensors&) = delete;
  Tensors& operator=(const Tensors&) = delete;
  ~Tensors();

  // `value` must outlive the list. `port` gives lists and scalars their type, and may be null.
  void Borrow(size_t position, nb::handle value, const MortisePort* port);
  // The same, but `value` may be a mortise.Tensor too, whose own handle is then listed.
  void BorrowAny(size_t position, nb::handle value, const MortisePort* port);
  // For the library to write to, so it is never a copy. `output` names it in errors, and may be null.
  void BorrowTarget(size_t position, nb::handle value, const MortisePort* output);
  // The result owns the tensor from then on.
  nb::object Take(size_t position);
  MortiseTensor* Release(size_t position) { return std::exchange(handles_[position], nullptr); }

  MortiseTensor** data() { return handles_.data(); }
  size_t size() const { return handles_.size(); }

 private:
  bool TryLending(size_t position, nb::handle value);
  bool TryDense(size_t position, nb::handle value);
  void BorrowPacked(size_t position, const nb::object& packed);

  std::vector<MortiseTensor*> handles_;
  std::vector<size_t> lent_;  // The positions of the handles that are not ours to release.
  std::vector<nb::object> packed_;
};

// An array over a tensor that the host can address, which `owner` keeps alive.
nb::object ViewTensor(const MortiseTensor* tensor, const nb::object& owner);

// The tensor in a DLPack capsule as an array of opaque elements, with DLPack's codes for its type and device.
nb::tuple ViewDlpack(nb::handle capsule);
// An object that offers a dense array through DLPack, as elements of that type code.
nb::object OfferDlpack(nb::handle array, uint8_t code);

}  // namespace mortise::python
