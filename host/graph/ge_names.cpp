#include "graph/ge_names.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "base/error.hpp"

namespace mortise::host {
namespace {

struct TypeRow {
  int32_t number;
  std::string_view name;
  DataType type = DataType::kUndefined;
};

constexpr int32_t kGeUndefined = 28;

constexpr TypeRow kGeTypes[] = {
    {0, "DT_FLOAT", DataType::kFloat32},
    {1, "DT_FLOAT16", DataType::kFloat16},
    {2, "DT_INT8", DataType::kInt8},
    {3, "DT_INT32", DataType::kInt32},
    {4, "DT_UINT8", DataType::kUint8},
    {6, "DT_INT16", DataType::kInt16},
    {7, "DT_UINT16", DataType::kUint16},
    {8, "DT_UINT32", DataType::kUint32},
    {9, "DT_INT64", DataType::kInt64},
    {10, "DT_UINT64", DataType::kUint64},
    {11, "DT_DOUBLE", DataType::kFloat64},
    {12, "DT_BOOL", DataType::kBool},
    {13, "DT_STRING", DataType::kString},
    {16, "DT_COMPLEX64", DataType::kComplex64},
    {17, "DT_COMPLEX128", DataType::kComplex128},
    {27, "DT_BF16", DataType::kBFloat16},
    {kGeUndefined, "DT_UNDEFINED"},
    {29, "DT_INT4", DataType::kInt4},
    {31, "DT_INT2", DataType::kInt2},
    {32, "DT_UINT2", DataType::kUint2},
    {14, "DT_DUAL_SUB_INT8"},
    {15, "DT_DUAL_SUB_UINT8"},
    {18, "DT_QINT8"},
    {19, "DT_QINT16"},
    {20, "DT_QINT32"},
    {21, "DT_QUINT8"},
    {22, "DT_QUINT16"},
    {23, "DT_RESOURCE"},
    {24, "DT_STRING_REF"},
    {25, "DT_DUAL"},
    {26, "DT_VARIANT"},
    {30, "DT_UINT1"},
    {33, "DT_COMPLEX32"},
};

// The first spelling of a number is the one that is shown.
struct Spelling {
  int32_t number;
  std::string_view name;
};

constexpr Spelling kTypeSpellings[] = {
    {0, "float32"},
    {0, "float"},
    {1, "float16"},
    {1, "half"},
    {1, "fp16"},
    {2, "int8"},
    {3, "int32"},
    {4, "uint8"},
    {6, "int16"},
    {7, "uint16"},
    {8, "uint32"},
    {9, "int64"},
    {10, "uint64"},
    {11, "double"},
    {12, "bool"},
    {16, "complex64"},
    {17, "complex128"},
    {27, "bfloat16"},
    {kGeUndefined, "UNDEFINED"},
    {0, "fp32"},
    {11, "float64"},
    {27, "bf16"},
};

constexpr Spelling kFormatSpellings[] = {
    {0, "NCHW"},
    {1, "NHWC"},
    {2, "ND"},
    {3, "NC1HWC0"},
    {4, "FRACTAL_Z"},
    {5, "NC1C0HWPAD"},
    {6, "NHWC1C0"},
    {7, "FSR_NCHW"},
    {8, "FRACTAL_DECONV"},
    {9, "C1HWNC0"},
    {10, "FRACTAL_DECONV_TRANSPOSE"},
    {11, "FRACTAL_DECONV_SP_STRIDE_TRANS"},
    {12, "NC1HWC0_C04"},
    {13, "FRACTAL_Z_C04"},
    {14, "CHWN"},
    {15, "FRACTAL_DECONV_SP_STRIDE8_TRANS"},
    {15, "deconv_sp_stride8_trans"},
    {16, "HWCN"},
    {17, "NC1KHKWHWC0"},
    {18, "BN_WEIGHT"},
    {19, "FILTER_HWCK"},
    {20, "HASHTABLE_LOOKUP_LOOKUPS"},
    {20, "lookup_lookups"},
    {21, "HASHTABLE_LOOKUP_KEYS"},
    {21, "lookup_keys"},
    {22, "HASHTABLE_LOOKUP_VALUE"},
    {22, "lookup_value"},
    {23, "HASHTABLE_LOOKUP_OUTPUT"},
    {23, "lookup_output"},
    {24, "HASHTABLE_LOOKUP_HITS"},
    {24, "lookup_hits"},
    {25, "C1HWNCoC0"},
    {26, "MD"},
    {27, "NDHWC"},
    {28, "FRACTAL_ZZ"},
    {29, "FRACTAL_NZ"},
    {30, "NCDHW"},
    {31, "DHWCN"},
    {32, "NDC1HWC0"},
    {33, "FRACTAL_Z_3D"},
    {34, "CN"},
    {35, "NC"},
    {36, "DHWNC"},
    {37, "FRACTAL_Z_3D_TRANSPOSE"},
    {38, "FRACTAL_ZN_LSTM"},
    {39, "FRACTAL_Z_G"},
    {40, "RESERVED"},
    {40, "UNDEFINED"},
    {41, "ALL"},
    {42, "NULL"},
    {43, "ND_RNN_BIAS"},
    {44, "FRACTAL_ZN_RNN"},
    {45, "NYUV"},
    {46, "NYUV_A"},
    {47, "NCL"},
};

// In the order of AttrType.
constexpr Spelling kAttrTypeSpellings[] = {
    {0, "bool"},     {1, "int"},        {2, "float"},       {3, "string"},        {4, "list_bool"},
    {5, "list_int"}, {6, "list_float"}, {7, "list_string"}, {8, "list_list_int"}, {9, "data_type"},
};

char Lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, size_t{0});
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replaced = diagonal + (Lower(letter) == Lower(b[j]) ? 0 : 1);
      diagonal = std::exchange(row[j + 1], std::min({replaced, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

template <class Rows>
int32_t NumberOf(const Rows& rows, std::string_view name, const char* what) {
  std::vector<std::string_view> names;
  for (const auto& row : rows) {
    if (EqualIgnoringCase(row.name, name)) return row.number;
    names.push_back(row.name);
  }
  Reject("'", name, "' is not ", what, "; the nearest is '", Nearest(name, names), "'");
}

std::string_view SpellingOf(std::span<const Spelling> rows, int32_t number) {
  const auto row = std::ranges::find(rows, number, &Spelling::number);
  return row != rows.end() ? row->name : "unknown";
}

}  // namespace

int32_t ToGeDataType(DataType type) {
  const auto* row = std::ranges::find(kGeTypes, type, &TypeRow::type);
  return row != std::end(kGeTypes) ? row->number : kGeUndefined;
}

DataType FromGeDataType(int64_t number) {
  const auto* row = std::ranges::find(kGeTypes, number, &TypeRow::number);
  return row != std::end(kGeTypes) ? row->type : DataType::kUndefined;
}

std::string_view FormatName(int32_t format) { return SpellingOf(kFormatSpellings, format); }
std::string_view AttrTypeName(AttrType type) { return SpellingOf(kAttrTypeSpellings, static_cast<int32_t>(type)); }

DataType ParseDataType(std::string_view name) { return FromGeDataType(NumberOf(kTypeSpellings, name, "a data type")); }
int32_t ParseGeDataType(std::string_view name) { return NumberOf(kGeTypes, name, "a data type"); }
int32_t ParseFormat(std::string_view name) { return NumberOf(kFormatSpellings, name, "a format"); }

AttrType ParseAttrType(std::string_view name) {
  return static_cast<AttrType>(NumberOf(kAttrTypeSpellings, name, "an attribute type"));
}

bool EqualIgnoringCase(std::string_view a, std::string_view b) { return std::ranges::equal(a, b, {}, Lower, Lower); }

std::string_view Nearest(std::string_view word, const std::vector<std::string_view>& candidates) {
  return std::ranges::min(candidates, {}, [&](std::string_view candidate) { return EditDistance(word, candidate); });
}

}  // namespace mortise::host
