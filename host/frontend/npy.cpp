#include "frontend/npy.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>
#include <tuple>

#include "base/error.hpp"
#include "base/memory.hpp"
#include "frontend/npy_strings.hpp"
#include "graph/slices.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

struct TypeCode {
  DataType type;
  std::string_view code;
};

constexpr std::array<TypeCode, 14> kTypeCodes{{
    {DataType::kBool, "b1"},
    {DataType::kInt8, "i1"},
    {DataType::kInt16, "i2"},
    {DataType::kInt32, "i4"},
    {DataType::kInt64, "i8"},
    {DataType::kUint8, "u1"},
    {DataType::kUint16, "u2"},
    {DataType::kUint32, "u4"},
    {DataType::kUint64, "u8"},
    {DataType::kFloat16, "f2"},
    {DataType::kFloat32, "f4"},
    {DataType::kFloat64, "f8"},
    {DataType::kComplex64, "c8"},
    {DataType::kComplex128, "c16"},
}};

struct Header {
  std::string_view descr;  // As in "<f4": byte order, kind and size.
  bool fortran_order = false;
  Shape shape;
  std::string_view data;
};

// The text after `'key':` in the header's Python dictionary.
std::string_view Field(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  const size_t start = colon == std::string_view::npos ? colon : dictionary.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) Reject("its header has no '", key, "'");
  return dictionary.substr(start);
}

int64_t LeadingNumber(std::string_view text) {
  int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc() || number < 0) {
    Reject("its header has '", text, "' where a size belongs");
  }
  return number;
}

Header ParseHeader(std::string_view file) {
  if (file.starts_with("PK")) Reject("it is an .npz archive; save one array with numpy.save");
  if (!file.starts_with(kMagic)) Reject("it is not a .npy file");
  Header header;
  std::string_view dictionary;
  try {
    ByteReader reader(file.substr(kMagic.size()));
    const uint8_t major = reader.Get<uint16_t>() & 0xff;
    if (major < 1 || major > 3) Reject("it has version ", major, " of the .npy format; wanted 1 to 3");
    dictionary = reader.Take(major == 1 ? reader.Get<uint16_t>() : reader.Get<uint32_t>());
  } catch (const Error& error) {
    Reject("its header cannot be read: ", error.what());
  }
  header.data = {dictionary.end(), file.end()};

  const std::string_view descr = Field(dictionary, "descr");
  if (descr[0] == '[') Reject("it holds records; wanted a plain array");
  header.descr = descr.substr(1, descr.find(descr[0], 1) - 1);
  if (header.descr.size() < 2) Reject("its header has no data type");
  header.fortran_order = Field(dictionary, "fortran_order").starts_with("True");
  const std::string_view tuple = Field(dictionary, "shape").substr(1);
  for (const auto piece : std::views::split(tuple.substr(0, tuple.find(')')), ',')) {
    const std::string_view text(piece);
    if (const size_t start = text.find_first_not_of(' '); start != std::string_view::npos) {
      header.shape.push_back(LeadingNumber(text.substr(start)));
    }
  }
  return header;
}

std::string ToRowMajor(std::string_view data, const Shape& shape, size_t width) {
  std::string reordered;
  reordered.reserve(data.size());
  Shape index(shape.size());
  while (reordered.size() < data.size()) {
    size_t position = 0;
    for (size_t axis = shape.size(); axis-- > 0;) position = position * shape[axis] + index[axis];
    reordered += data.substr(position * width, width);
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) break;
      index[axis] = 0;
    }
  }
  return reordered;
}

// The types that ml_dtypes adds to NumPy, whose names a .npy file does not record.
bool IsSavedAsPlainBytes(DataType type) {
  return BitsOf(type) > 0 && !std::ranges::contains(kTypeCodes, type, &TypeCode::type);
}

DataType TypeOf(std::string_view descr, DataType expected) {
  const std::string_view code = descr.substr(1);
  if (code[0] == 'U' || code[0] == 'S') return DataType::kString;
  if (code[0] == 'O') Reject("it holds pickled Python objects; save strings as array.astype(str)");
  if (const auto* row = std::ranges::find(kTypeCodes, code, &TypeCode::code); row != kTypeCodes.end()) return row->type;
  // ml_dtypes has a code of its own for this one type.
  if (code == "f1") return DataType::kFloat8E5M2;
  if (code != "V1" && code != "V2") Reject("it holds NumPy's type '", descr, "', which ONNX has no counterpart to");

  const std::string found =
      StrCat("it holds NumPy's type '", descr, "', which is how ",
             code == "V2" ? "bfloat16 is saved" : "the types of 2, 4 and 6 bits, and most float8 types, are saved");
  if (expected == DataType::kUndefined) Reject(found, "; say which type is expected");
  if (!IsSavedAsPlainBytes(expected) || code != StrCat("V", DenseByteSize(expected, 1))) {
    Reject(found, "; wanted ", expected);
  }
  // Only ml_dtypes gives plain bytes a byte order, and it would have written "f1".
  if (expected == DataType::kFloat8E5M2 && descr[0] != '|') Reject(found, "; wanted ", expected, ", which is '<f1'");
  return expected;
}

// NumPy gives a whole byte to each element. Bits beyond the type's own show that the file holds a wider type.
std::string PackElements(std::string_view data, DataType type) {
  const int count = 1 << BitsOf(type);
  const bool is_signed = type == DataType::kInt4 || type == DataType::kInt2;
  // A view of an int8 array has its negative numbers sign-extended.
  const int least = is_signed ? -count / 2 : 0;
  const auto misfit = std::ranges::find_if(data, [&](int8_t byte) { return byte < least || byte >= count; });
  if (misfit != data.end()) {
    Reject("element ", misfit - data.begin(), " is the byte ", int{static_cast<uint8_t>(*misfit)},
           ", so the file holds a type of more than ", BitsOf(type), " bits; wanted ", type);
  }
  return PackBits(data, BitsOf(type));
}

}  // namespace

Tensor ParseNpy(std::string_view file, DataType expected) {
  const Header header = ParseHeader(file);
  const DataType type = TypeOf(header.descr, expected);
  const char kind = header.descr[1];
  const size_t count = CheckedElementCount(header.shape);
  const size_t width = static_cast<size_t>(LeadingNumber(header.descr.substr(2))) * (kind == 'U' ? 4 : 1);
  if (size_t wanted = 0; width == 0 || __builtin_mul_overflow(count, width, &wanted) || wanted != header.data.size()) {
    Reject("it has ", header.data.size(), " bytes of data; ", type, header.shape, " needs ", wanted);
  }

  std::string data = header.fortran_order ? ToRowMajor(header.data, header.shape, width) : std::string(header.data);
  if (header.descr[0] == '>' && kind != 'S') {
    const size_t word = kind == 'U' ? 4 : width / (kind == 'c' ? 2 : 1);
    for (size_t i = 0; i < data.size(); i += word) std::reverse(&data[i], &data[i] + word);
  }
  if (type == DataType::kString) {
    data = DecodeNpyStrings(data, count, kind == 'U');
  } else if (BitsOf(type) < 8) {
    data = PackElements(data, type);
  }
  return Tensor::FromBytes({type, header.shape}, std::move(data));
}

std::string FormatNpy(const Tensor& tensor) {
  const DataType type = tensor.data_type();
  const auto* row = std::ranges::find(kTypeCodes, type, &TypeCode::type);
  std::string code = row != kTypeCodes.end() ? std::string(row->code) : StrCat("V", DenseByteSize(type, 1));
  std::string data;
  if (type == DataType::kString) {
    std::tie(code, data) = EncodeNpyStrings(UnpackStrings(tensor.bytes(), tensor.size()));
  } else {
    data = BitsOf(type) < 8 ? UnpackBits(tensor.bytes(), tensor.size(), BitsOf(type)) : tensor.bytes();
  }

  // NumPy cannot load "f1", so float8e5m2 is saved as plain bytes too.
  const char* order = code[0] == 'V' || code[0] == 'S' ? "|" : "<";
  std::string dictionary = StrCat("{'descr': '", order, code, "', 'fortran_order': False, 'shape': (",
                                  Join(tensor.shape(), "", [](int64_t dim) { return StrCat(dim, ", "); }), "), }");
  const size_t prefix = kMagic.size() + 4;
  dictionary.resize(AlignUp(prefix + dictionary.size() + 1, kAlignment) - prefix - 1, ' ');
  ByteWriter version_and_length;
  version_and_length.Put<uint16_t>(1);
  version_and_length.Put(static_cast<uint16_t>(dictionary.size() + 1));
  return StrCat(kMagic, version_and_length.bytes(), dictionary, "\n", data);
}

}  // namespace mortise::host
