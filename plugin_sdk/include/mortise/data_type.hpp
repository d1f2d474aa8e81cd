// Data types and shapes.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "mortise/abi.h"
#include "mortise/span.hpp"

namespace mortise {

enum class DataType : int32_t {
  kUndefined = MORTISE_UNDEFINED,
  kFloat32 = MORTISE_FLOAT32,
  kUint8 = MORTISE_UINT8,
  kInt8 = MORTISE_INT8,
  kUint16 = MORTISE_UINT16,
  kInt16 = MORTISE_INT16,
  kInt32 = MORTISE_INT32,
  kInt64 = MORTISE_INT64,
  kString = MORTISE_STRING,
  kBool = MORTISE_BOOL,
  kFloat16 = MORTISE_FLOAT16,
  kFloat64 = MORTISE_FLOAT64,
  kUint32 = MORTISE_UINT32,
  kUint64 = MORTISE_UINT64,
  kComplex64 = MORTISE_COMPLEX64,
  kComplex128 = MORTISE_COMPLEX128,
  kBFloat16 = MORTISE_BFLOAT16,
  kFloat8E4M3FN = MORTISE_FLOAT8E4M3FN,
  kFloat8E4M3FNUZ = MORTISE_FLOAT8E4M3FNUZ,
  kFloat8E5M2 = MORTISE_FLOAT8E5M2,
  kFloat8E5M2FNUZ = MORTISE_FLOAT8E5M2FNUZ,
  kUint4 = MORTISE_UINT4,
  kInt4 = MORTISE_INT4,
  kFloat4E2M1 = MORTISE_FLOAT4E2M1,
  kFloat8E8M0 = MORTISE_FLOAT8E8M0,
  kUint2 = MORTISE_UINT2,
  kInt2 = MORTISE_INT2,
  kFloat6E2M3 = MORTISE_FLOAT6E2M3,
  kFloat6E3M2 = MORTISE_FLOAT6E3M2,
  kMapInt64Float32 = MORTISE_MAP_INT64_FLOAT32,
  kMapInt64Float64 = MORTISE_MAP_INT64_FLOAT64,
  kMapInt64Int64 = MORTISE_MAP_INT64_INT64,
  kMapInt64String = MORTISE_MAP_INT64_STRING,
  kMapStringFloat32 = MORTISE_MAP_STRING_FLOAT32,
  kMapStringFloat64 = MORTISE_MAP_STRING_FLOAT64,
  kMapStringInt64 = MORTISE_MAP_STRING_INT64,
  kMapStringString = MORTISE_MAP_STRING_STRING,
};

namespace detail {

struct DataTypeRow {
  const char* name;
  size_t bits;
};

// By type number.
inline constexpr std::array<DataTypeRow, 29> kDataTypes{{
    {"undefined", 0},      {"float32", 32},  {"uint8", 8},        {"int8", 8},           {"uint16", 16},
    {"int16", 16},         {"int32", 32},    {"int64", 64},       {"string", 0},         {"bool", 8},
    {"float16", 16},       {"float64", 64},  {"uint32", 32},      {"uint64", 64},        {"complex64", 64},
    {"complex128", 128},   {"bfloat16", 16}, {"float8e4m3fn", 8}, {"float8e4m3fnuz", 8}, {"float8e5m2", 8},
    {"float8e5m2fnuz", 8}, {"uint4", 4},     {"int4", 4},         {"float4e2m1", 4},     {"float8e8m0", 8},
    {"uint2", 2},          {"int2", 2},      {"float6e2m3", 6},   {"float6e3m2", 6},
}};

struct MapTypeRow {
  const char* name;
  DataType key;
  DataType value;
};

// By type number, from MORTISE_MAP_INT64_FLOAT32 on.
inline constexpr std::array<MapTypeRow, 8> kMapTypes{{
    {"map(int64,float32)", DataType::kInt64, DataType::kFloat32},
    {"map(int64,float64)", DataType::kInt64, DataType::kFloat64},
    {"map(int64,int64)", DataType::kInt64, DataType::kInt64},
    {"map(int64,string)", DataType::kInt64, DataType::kString},
    {"map(string,float32)", DataType::kString, DataType::kFloat32},
    {"map(string,float64)", DataType::kString, DataType::kFloat64},
    {"map(string,int64)", DataType::kString, DataType::kInt64},
    {"map(string,string)", DataType::kString, DataType::kString},
}};

constexpr size_t MapIndexOf(DataType type) { return static_cast<size_t>(type) - MORTISE_MAP_INT64_FLOAT32; }

constexpr DataTypeRow RowOf(DataType type) {
  if (MapIndexOf(type) < kMapTypes.size()) return {kMapTypes[MapIndexOf(type)].name, 0};
  const auto number = static_cast<size_t>(type);
  return number < kDataTypes.size() ? kDataTypes[number] : DataTypeRow{"an unknown type", 0};
}

}  // namespace detail

constexpr const char* NameOf(DataType type) { return detail::RowOf(type).name; }

// 0 for strings and maps, and for types that this version of the SDK does not know.
constexpr size_t BitsOf(DataType type) { return detail::RowOf(type).bits; }

constexpr size_t DenseByteSize(DataType type, size_t element_count) { return (element_count * BitsOf(type) + 7) / 8; }

constexpr bool IsMap(DataType type) { return detail::MapIndexOf(type) < detail::kMapTypes.size(); }
// These two need a type of map.
constexpr DataType KeyTypeOf(DataType map) { return detail::kMapTypes.at(detail::MapIndexOf(map)).key; }
constexpr DataType ValueTypeOf(DataType map) { return detail::kMapTypes.at(detail::MapIndexOf(map)).value; }

// kUndefined if there is no such type.
constexpr DataType MapOf(DataType key, DataType value) {
  for (size_t i = 0; i < detail::kMapTypes.size(); ++i) {
    const detail::MapTypeRow& row = detail::kMapTypes[i];
    if (row.key == key && row.value == value) return static_cast<DataType>(MORTISE_MAP_INT64_FLOAT32 + i);
  }
  return DataType::kUndefined;
}

using Shape = std::vector<int64_t>;
using Dims = Span<const int64_t>;

inline size_t ElementCount(Dims dims) {
  size_t count = 1;
  for (const int64_t dim : dims) count *= static_cast<size_t>(dim);
  return count;
}

// As in "[1,?,224]".
inline std::string ToString(Dims dims) {
  std::string text = "[";
  for (size_t i = 0; i < dims.size(); ++i) {
    if (i > 0) text += ',';
    text += dims[i] == MORTISE_UNKNOWN ? "?" : std::to_string(dims[i]);
  }
  return text + "]";
}

}  // namespace mortise
