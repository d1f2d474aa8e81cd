#include "frontend/tensor_file.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "frontend/map_json.hpp"
#include "frontend/npy.hpp"
#include "frontend/value_proto.hpp"

namespace mortise::host {
namespace {

enum class FileFormat { kNpy, kProto, kRaw, kJson };

FileFormat FormatOf(const std::filesystem::path& path) {
  const std::string suffix = SuffixOf(path);
  if (suffix == ".npy") return FileFormat::kNpy;
  if (suffix == ".pb") return FileFormat::kProto;
  if (suffix == ".bin") return FileFormat::kRaw;
  if (suffix == ".json") return FileFormat::kJson;
  Reject("its suffix is '", suffix, "'; wanted .npy, .pb or .bin");
}

// One open dimension follows from the size of the file.
Tensor ParseRaw(std::string bytes, ValueType type) {
  if (type.kind != 0 || !type.shape || BitsOf(type.data_type) == 0 || std::ranges::count(*type.shape, -1) > 1) {
    Reject("raw bytes do not say their shape, and neither does ", ToString(type),
           "; use .npy, or NAME=FILE:TYPE:SHAPE");
  }
  if (const auto open = std::ranges::find(*type.shape, MORTISE_UNKNOWN); open != type.shape->end()) {
    *open = 1;
    const size_t bits = CheckedElementCount(*type.shape) * BitsOf(type.data_type);
    if (bits > 0) *open = static_cast<int64_t>((bytes.size() * 8 + bits - 1) / bits);
  }
  return Tensor::FromBytes(std::move(type), std::move(bytes));
}

}  // namespace

Tensor LoadTensor(const std::filesystem::path& path, const ValueType& expected) {
  const auto load = [&] {
    const FileFormat format = FormatOf(path);
    std::string bytes = ReadFile(path, format == FileFormat::kProto ? kMaxMessageBytes : kMaxDataFileBytes);
    if (format == FileFormat::kJson) return ParseMapJson(bytes, expected.data_type);
    if (IsMap(expected.data_type) && format != FileFormat::kProto)
      Reject("this format cannot hold ", ToString(expected), "; use .json or .pb");
    if (format == FileFormat::kNpy) return ParseNpy(bytes, expected.data_type);
    return format == FileFormat::kProto ? ParseValueProto(bytes, expected) : ParseRaw(std::move(bytes), expected);
  };
  return WithContext([&] { return path.native(); }, load);
}

void SaveTensor(const std::filesystem::path& path, const Tensor& tensor) {
  const auto save = [&] {
    const FileFormat format = FormatOf(path);
    if (format == FileFormat::kProto) return WriteFile(path, {FormatValueProto(tensor)});
    if (format == FileFormat::kJson) Reject("JSON is only read, since it has no NaN or infinity; use pb");
    const bool is_text = tensor.type.kind == 0 && tensor.data_type() == DataType::kString;
    const bool fits = tensor.type.is_plannable() || (is_text && format == FileFormat::kNpy);
    if (!fits) Reject("this format cannot hold ", ToString(tensor.type), "; use pb");
    WriteFile(path, {format == FileFormat::kNpy ? std::string_view(FormatNpy(tensor)) : tensor.bytes()});
  };
  WithContext([&] { return path.native(); }, save);
}

}  // namespace mortise::host
