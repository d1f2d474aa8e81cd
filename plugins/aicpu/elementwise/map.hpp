// Element-wise loops. An operator gives a function of scalars, and only the loop over one block is compiled for it:
// broadcasting, conversion and threads are the same code for all.
#pragma once

#include <cstdint>

#include "common/elements.hpp"
#include "common/function_ref.hpp"

namespace mortise::aicpu {

// A tensor of numbers that are at least a byte wide.
template <class Void>
struct Operand {
  DataType type;
  Dims dims;
  Void* data;
};
using Source = Operand<const void>;
using Target = Operand<void>;

inline Source SourceOf(Value value) { return {value.type(), value.dims(), value.data()}; }
inline Target TargetOf(MutableValue value) { return {value.type(), value.dims(), value.mutable_data()}; }

template <class T>
Source SourceOf(const OutputElements<T>& elements) {
  return {kTypeOf<T>, elements.dims(), elements.data()};
}
template <class T>
Target TargetOf(const OutputElements<T>& elements) {
  return {kTypeOf<T>, elements.dims(), elements.data()};
}

namespace blocks {

inline constexpr int64_t kLength = 1024;

// Whether one call of the loop makes output 0 from `x`. For the few elements of a shape or an index, cutting the work
// into tasks and blocks would take several times as long as the work.
template <class T, class Result>
bool IsOneBlock(const KernelContext& context, Value x) {
  return x.type() == kTypeOf<T> && x.byte_size() <= kLength * sizeof(T) && context.OutputType(0) == kTypeOf<Result>;
}

struct LoopTypes {
  DataType operand;
  DataType result;
};

using UnaryLoop = FunctionRef<void(const void* x, void* y, int64_t count)>;
using BinaryLoop = FunctionRef<void(const void* a, const void* b, void* y, int64_t count)>;

void Map(const KernelContext& context, LoopTypes types, UnaryLoop loop);
void Zip(const KernelContext& context, LoopTypes types, BinaryLoop loop);
void Zip(ThreadPool pool, Source a, Source b, Target y, LoopTypes types, BinaryLoop loop);

template <class T, class Result, class Function>
auto BinaryLoopOf(Function function) {
  return [function] [[gnu::noinline]] (const void* a, const void* b, void* y, int64_t count) {
    for (int64_t i = 0; i < count; ++i) {
      static_cast<Result*>(y)[i] = function(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i]);
    }
  };
}

}  // namespace blocks

// Output 0 is `function` of input 0, computed in T.
template <class T, class Result = T, class Function>
void Map(const KernelContext& context, Function function) {
  const auto loop = [&] [[gnu::noinline]] (const void* x, void* y, int64_t count) {
    const Function local = function;  // Its captures cannot alias the output.
    for (int64_t i = 0; i < count; ++i) static_cast<Result*>(y)[i] = local(static_cast<const T*>(x)[i]);
  };
  const Value x = context.Input(0);
  if (!blocks::IsOneBlock<T, Result>(context, x)) return blocks::Map(context, {kTypeOf<T>, kTypeOf<Result>}, loop);
  loop(x.data(), context.Output(0, x.dims()).mutable_data(), static_cast<int64_t>(x.size()));
}

template <class Function>
void MapFloats(const KernelContext& context, Function function) {
  DispatchFloat(context.Input(0).type(), [&]<class T> { Map<T>(context, function); });
}

template <class Function>
void MapNumbers(const KernelContext& context, Function function) {
  DispatchNumber(context.Input(0).type(), [&]<class T> { Map<T>(context, function); });
}

// `y` is `function` of `a` and `b`, each broadcast to its shape and computed in T. It may be the same tensor as `a`.
template <class T, class Function>
void Zip(ThreadPool pool, Source a, Source b, Target y, Function function) {
  blocks::Zip(pool, a, b, y, {kTypeOf<T>, kTypeOf<T>}, blocks::BinaryLoopOf<T, T>(function));
}

// Output 0 is `function` of inputs 0 and 1, which broadcast by the rule of the node's opset.
template <class T, class Result = T, class Function>
void Zip(const KernelContext& context, Function function) {
  const auto loop = blocks::BinaryLoopOf<T, Result>(function);
  const Value a = context.Input(0);
  const Value b = context.Input(1);
  if (!blocks::IsOneBlock<T, Result>(context, a) || b.type() != a.type() || b.dims() != a.dims())
    return blocks::Zip(context, {kTypeOf<T>, kTypeOf<Result>}, loop);
  loop(a.data(), b.data(), context.Output(0, a.dims()).mutable_data(), static_cast<int64_t>(a.size()));
}

template <class Function>
void ZipNumbers(const KernelContext& context, Function function) {
  DispatchNumber(context.Input(0).type(), [&]<class T> { Zip<T>(context, function); });
}

}  // namespace mortise::aicpu
