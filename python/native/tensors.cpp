#include "tensors.hpp"

#include <nanobind/stl/vector.h>

#include "arrays.hpp"

namespace mortise::python {
namespace {

nb::object ArrayOver(const Tensor& tensor) { return ViewTensor(tensor.get(), nb::cast(tensor, nb::rv_policy::copy)); }

nb::tuple DescribeTensor(const Tensor& tensor) {
  return nb::make_tuple(static_cast<int32_t>(tensor.type()), Shape(tensor.dims().begin(), tensor.dims().end()),
                        DecodeText(tensor.place()), tensor.byte_size());
}

void CopyBetween(nb::handle source, nb::handle target) {
  Tensors both(2);
  both.BorrowAny(0, source, nullptr);
  both.BorrowTarget(1, target, nullptr);
  WithoutGil([&] { detail::Check(MortiseTensorCopy(both.data()[0], both.data()[1])); });
}

const MortisePort& StateInput(const Session& session, size_t position) {
  if (position >= session.state_inputs().size()) throw nb::index_error();
  return *session.state_inputs()[position];
}

}  // namespace

void BindTensor(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<const Tensor&>())
      .def("_describe", DescribeTensor)
      .def("_view", [](const Tensor& tensor) { return tensor.is_addressable() ? ArrayOver(tensor) : nb::none(); })
      .def("_read", [](const Tensor& tensor) { return ArrayOver(MakeWithoutGil([&] { return tensor.ToHost(); })); });
  module.def("copy_tensor", CopyBetween, nb::arg().none(), nb::arg().none());
}

Tensor AllocateTensor(const Session& session, int32_t data_type, const Shape& dims, const std::string& place) {
  return MakeWithoutGil([&] { return session.Allocate(static_cast<DataType>(data_type), dims, place); });
}

nb::object ReadState(const Session& session, const State& state, size_t position) {
  const char* name = StateInput(session, position).name;
  return ArrayOver(MakeWithoutGil([&] { return state.Get(name); }));
}

void WriteState(const Session& session, const State& state, size_t position, nb::handle value) {
  const MortisePort& port = StateInput(session, position);
  Tensors given(1);
  given.BorrowAny(0, value, &port);
  WithoutGil([&] { detail::Check(MortiseStateSet(state.get(), port.name, given.data()[0])); });
}

}  // namespace mortise::python
