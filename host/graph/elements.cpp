#include "graph/elements.hpp"

#include <array>
#include <cmath>

#include "base/error.hpp"
#include "mortise/float16.hpp"

namespace mortise::host {
namespace {

template <class T>
void AppendBytes(std::string& bytes, T element, size_t size = sizeof(T)) {
  bytes.append(reinterpret_cast<const char*>(&element), size);
}

bool Holds(DataType type, int64_t number) {
  if (type == DataType::kBool) return number == 0 || number == 1;
  if (IsUnsignedInteger(type)) return number >= 0 && (BitsOf(type) == 64 || number >> BitsOf(type) == 0);
  const int64_t sign = number >> (BitsOf(type) - 1);
  return sign == 0 || sign == -1;
}

}  // namespace

bool IsFloatingPoint(DataType type) {
  using enum DataType;
  return type == kFloat16 || type == kBFloat16 || type == kFloat32 || type == kFloat64;
}

bool IsSignedInteger(DataType type) {
  using enum DataType;
  return type == kInt8 || type == kInt16 || type == kInt32 || type == kInt64;
}

bool IsUnsignedInteger(DataType type) {
  using enum DataType;
  return type == kUint8 || type == kUint16 || type == kUint32 || type == kUint64;
}

void AppendElement(std::string& bytes, DataType type, double number) {
  const auto single = static_cast<float>(number);
  switch (type) {
    case DataType::kFloat16:
      return AppendBytes(bytes, Float16(single));
    case DataType::kBFloat16:
      return AppendBytes(bytes, BFloat16(single));
    case DataType::kFloat32:
      return AppendBytes(bytes, single);
    case DataType::kFloat64:
      return AppendBytes(bytes, number);
    case DataType::kComplex64:
      return AppendBytes(bytes, std::array{single, 0.0F});
    case DataType::kComplex128:
      return AppendBytes(bytes, std::array{number, 0.0});
    default:
      if (number != std::trunc(number) || std::abs(number) >= 0x1p63) Reject(type, " cannot hold ", number);
      return AppendElement(bytes, type, static_cast<int64_t>(number));
  }
}

void AppendElement(std::string& bytes, DataType type, int64_t number) {
  if (!IsSignedInteger(type) && !IsUnsignedInteger(type) && type != DataType::kBool) {
    return AppendElement(bytes, type, static_cast<double>(number));
  }
  if (!Holds(type, number)) Reject(type, " cannot hold ", number);
  AppendBytes(bytes, number, BitsOf(type) / 8);
}

}  // namespace mortise::host
