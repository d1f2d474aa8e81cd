#include "frontend/npy_strings.hpp"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <optional>

#include "base/error.hpp"
#include "mortise/bytes.hpp"

namespace mortise::host {
namespace {

namespace utf = boost::locale::utf;

std::string FromUtf32(std::string_view data, size_t position) {
  std::string text;
  for (ByteReader reader(data); data.size() >= sizeof(uint32_t); data.remove_prefix(sizeof(uint32_t))) {
    const auto point = reader.Get<uint32_t>();
    if (point >= 0xdc80 && point <= 0xdcff) {
      // This is how Python's "surrogateescape", and so our own package, keeps a byte that is not UTF-8 in a string.
      text += static_cast<char>(point & 0xff);
    } else if (utf::is_valid_codepoint(point)) {
      utf::utf_traits<char>::encode(point, std::back_inserter(text));
    } else {
      Reject("string ", position, " holds the code point ", point, ", which is not a Unicode character");
    }
  }
  return text;
}

// Nothing if `text` is not UTF-8.
std::optional<std::string> ToUtf32(std::string_view text) {
  ByteWriter points;
  for (const char* next = text.begin(); next != text.end();) {
    const utf::code_point point = utf::utf_traits<char>::decode(next, text.end());
    if (point == utf::illegal || point == utf::incomplete) return std::nullopt;
    points.Put<uint32_t>(point);
  }
  return points.bytes();
}

// `unit` is the size of one character.
template <class Strings>
std::pair<std::string, std::string> PadToLongest(const Strings& strings, const char* kind, size_t unit) {
  size_t width = unit;
  for (const auto& text : strings) width = std::max(width, text.size());
  std::string data;
  for (const auto& text : strings) data.append(text).append(width - text.size(), '\0');
  return {StrCat(kind, width / unit), std::move(data)};
}

}  // namespace

std::string DecodeNpyStrings(std::string_view data, size_t count, bool is_unicode) {
  std::vector<std::string> strings;
  const size_t width = count == 0 ? 0 : data.size() / count;
  for (size_t i = 0; i < count; ++i) {
    const std::string_view padded = data.substr(i * width, width);
    std::string text = is_unicode ? FromUtf32(padded, i) : std::string(padded);
    strings.push_back(text.erase(text.find_last_not_of('\0') + 1));
  }
  return PackStrings(strings);
}

std::pair<std::string, std::string> EncodeNpyStrings(const std::vector<std::string_view>& strings) {
  for (size_t i = 0; i < strings.size(); ++i) {
    if (strings[i].ends_with('\0')) Reject("string ", i, " ends in a zero byte, which NumPy takes for padding; use pb");
  }
  std::vector<std::string> unicode;
  for (const std::string_view text : strings) {
    std::optional<std::string> points = ToUtf32(text);
    if (!points) return PadToLongest(strings, "S", 1);
    unicode.push_back(*std::move(points));
  }
  return PadToLongest(unicode, "U", sizeof(uint32_t));
}

}  // namespace mortise::host
