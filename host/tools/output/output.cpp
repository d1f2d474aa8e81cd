#include "tools/output/output.hpp"

#include <fcntl.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>
#include <ranges>
#include <sstream>

#include "base/error.hpp"
#include "base/file_size_limit.hpp"
#include "base/files.hpp"
#include "mortise/bytes.hpp"
#include "mortise/float16.hpp"

namespace mortise::cli {
namespace {

constexpr size_t kShownWhole = 10;
constexpr size_t kShownOfLarge = 4;

template <class Elements, class Print>
std::string FirstOf(const Elements& elements, const Print& print) {
  std::ostringstream text;
  text.precision(4);
  const size_t shown = elements.size() <= kShownWhole ? elements.size() : kShownOfLarge;
  for (size_t i = 0; i < shown; ++i) print(text << (i > 0 ? " " : ""), elements[i]);
  if (shown < elements.size()) text << " ...";
  return std::move(text).str();
}

// `Wide` is what the elements print as.
template <class T, class Wide = T>
std::string PreviewNumbers(const Tensor& tensor) {
  const Span<T> elements = tensor.elements<T>();
  const auto print = [](std::ostream& out, Wide number) { out << number; };
  std::string text = FirstOf(elements, print);
  if (elements.size() <= kShownWhole) return text;
  if (std::ranges::any_of(elements, [](Wide number) { return std::isnan(number); })) return text + " (holds NaN)";
  const auto [least, greatest] = std::ranges::minmax_element(elements, {}, [](T number) -> Wide { return number; });
  return StrCat(text, " (min ", FirstOf(std::array{*least}, print), ", max ", FirstOf(std::array{*greatest}, print),
                " at ", greatest - elements.begin(), ")");
}

std::vector<std::string> ElementTexts(DataType type, std::string_view bytes, size_t count) {
  std::vector<std::string> texts;
  if (type == DataType::kString) {
    for (const std::string_view string : UnpackStrings(bytes, count)) texts.push_back(StrCat("\"", string, "\""));
  }
  for (ByteReader reader(bytes); texts.size() < count;) {
    const auto print = [&](std::ostream& out, int /*element*/) {
      if (type == DataType::kInt64) out << reader.Get<int64_t>();
      if (type != DataType::kInt64) out << (type == DataType::kFloat32 ? reader.Get<float>() : reader.Get<double>());
    };
    texts.push_back(FirstOf(std::array{0}, print));
  }
  return texts;
}

std::string PreviewMaps(const Tensor& tensor) {
  const auto print_map = [&](std::ostream& out, const MapItem& map) {
    const auto entries = std::views::zip(ElementTexts(KeyTypeOf(tensor.type()), map.keys, map.size),
                                         ElementTexts(ValueTypeOf(tensor.type()), map.values, map.size));
    const auto print_entry = [](std::ostream& text, const auto& entry) {
      text << std::get<0>(entry) << ':' << std::get<1>(entry);
    };
    out << '{' << FirstOf(entries, print_entry) << '}';
  };
  return FirstOf(UnpackMaps(tensor.bytes(), tensor.size()), print_map);
}

}  // namespace

void PrintJson(const Json& json) { std::cout << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n'; }

void PrintTable(const std::vector<std::vector<std::string>>& rows, const char* indent) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size() + 2);
  }
  for (const auto& row : rows) {
    std::string line = indent;
    for (size_t i = 0; i < row.size(); ++i) {
      line += row[i] + std::string(i + 1 < row.size() ? widths[i] - row[i].size() : 0, ' ');
    }
    std::ranges::replace_if(line, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
    std::cout << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }
}

void FlushResults() {
  // If an earlier write failed, the stream does not try again, and the cause is no longer known.
  errno = 0;
  if (std::cout.flush()) return;
  Fail("cannot write to standard output", errno != 0 ? ": " + host::DescribeFileError(errno) : "");
}

void MakeDirectory(const std::filesystem::path& path) {
  std::error_code error;
  if (!path.empty()) std::filesystem::create_directories(path, error);
  if (error) BadUsage("cannot make the folder ", path.native(), ": ", error.message());
}

void WriteText(const std::filesystem::path& path, std::string_view text) {
  if (const std::optional<int> descriptor = host::DescriptorNamedBy(path)) {
    // Only those that the command opened itself, such as a worker's socket, have FD_CLOEXEC.
    if (fcntl(*descriptor, F_GETFD) != 0) Fail(path.native(), ": cannot write it: that descriptor is not open");
    FlushResults();
  } else {
    MakeDirectory(path.parent_path());
  }
  host::WithContext([&] { return path.native(); }, [&] { host::WriteFile(path, {text}); });
}

std::string QuoteForShell(const std::string& word) {
  const bool is_plain = !word.empty() && boost::all(word, boost::is_alnum() || boost::is_any_of("-_./=,:+"));
  return is_plain ? word : "'" + boost::replace_all_copy(word, "'", R"('\'')") + "'";
}

std::string CommandLine(const std::vector<std::string>& words) {
  std::string line = "mortise";
  for (const std::string& word : words) line += " " + QuoteForShell(word);
  return line;
}

std::string EscapeMarkup(std::string_view text) {
  // The round trip replaces bytes that are not UTF-8.
  const std::string valid = Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
  std::string escaped;
  for (const unsigned char letter : valid) {
    if (std::string_view("<>&\"'\n").contains(static_cast<char>(letter))) {
      escaped += StrCat("&#", int{letter}, ";");
    } else {
      escaped += std::iscntrl(letter) != 0 ? '?' : static_cast<char>(letter);
    }
  }
  return escaped;
}

std::string TypeText(const Tensor& tensor) {
  if ((tensor.flags() & MORTISE_VALUE_EMPTY) != 0) return "empty optional";
  if ((tensor.flags() & MORTISE_VALUE_SEQUENCE) != 0) return StrCat("sequence of ", tensor.size(), " ", tensor.type());
  if (IsMap(tensor.type()))
    return StrCat(tensor.dims().empty() ? "" : StrCat("sequence of ", tensor.size(), " "), tensor.type());
  return StrCat(tensor.type(), tensor.dims());
}

std::string Preview(const Tensor& tensor) {
  if ((tensor.flags() & (MORTISE_VALUE_EMPTY | MORTISE_VALUE_SEQUENCE)) != 0) return "";
  if (IsMap(tensor.type())) return PreviewMaps(tensor);
  switch (tensor.type()) {
    case DataType::kFloat32:
      return PreviewNumbers<float>(tensor);
    case DataType::kFloat64:
      return PreviewNumbers<double>(tensor);
    case DataType::kFloat16:
      return PreviewNumbers<Float16, float>(tensor);
    case DataType::kBFloat16:
      return PreviewNumbers<BFloat16, float>(tensor);
    case DataType::kInt8:
      return PreviewNumbers<int8_t, int>(tensor);
    case DataType::kInt16:
      return PreviewNumbers<int16_t>(tensor);
    case DataType::kInt32:
      return PreviewNumbers<int32_t>(tensor);
    case DataType::kInt64:
      return PreviewNumbers<int64_t>(tensor);
    case DataType::kBool:
    case DataType::kUint8:
      return PreviewNumbers<uint8_t, int>(tensor);
    case DataType::kUint16:
      return PreviewNumbers<uint16_t>(tensor);
    case DataType::kUint32:
      return PreviewNumbers<uint32_t>(tensor);
    case DataType::kUint64:
      return PreviewNumbers<uint64_t>(tensor);
    case DataType::kString:
      return FirstOf(UnpackStrings(tensor.bytes(), tensor.size()),
                     [](std::ostream& out, std::string_view string) { out << '"' << string << '"'; });
    default:
      return "";
  }
}

}  // namespace mortise::cli
