// GraphEngine's names and numbers for data types, formats and attribute types. Letter case never matters.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "mortise/data_type.hpp"

namespace mortise::host {

inline constexpr int32_t kFormatNchw = 0;
inline constexpr int32_t kFormatNhwc = MORTISE_FORMAT_NHWC;
inline constexpr int32_t kFormatNd = MORTISE_FORMAT_ND;
inline constexpr int32_t kFormatNc1hwc0 = MORTISE_FORMAT_NC1HWC0;
inline constexpr int32_t kFormatFractalZ = MORTISE_FORMAT_FRACTAL_Z;
inline constexpr int32_t kFormatHwcn = 16;
inline constexpr int32_t kFormatFractalNz = MORTISE_FORMAT_FRACTAL_NZ;
inline constexpr int32_t kFormatReserved = 40;

enum class AttrType : int32_t {
  kBool,
  kInt,
  kFloat,
  kString,
  kListBool,
  kListInt,
  kListFloat,
  kListString,
  kListListInt,
  kDataType,
};

constexpr bool IsList(AttrType type) { return type >= AttrType::kListBool && type <= AttrType::kListListInt; }

// `ge::DataType`. Each side's undefined type stands for those that it lacks.
int32_t ToGeDataType(DataType type);
DataType FromGeDataType(int64_t number);

// As in "FRACTAL_NZ" and "list_int".
std::string_view FormatName(int32_t format);
std::string_view AttrTypeName(AttrType type);

// These throw an error that suggests the nearest name.
DataType ParseDataType(std::string_view name);   // "float16", "half"
int32_t ParseGeDataType(std::string_view name);  // "DT_FLOAT16"
int32_t ParseFormat(std::string_view name);
AttrType ParseAttrType(std::string_view name);

bool EqualIgnoringCase(std::string_view a, std::string_view b);

// The first of the candidates that the fewest edits turn `word` into.
std::string_view Nearest(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace mortise::host
