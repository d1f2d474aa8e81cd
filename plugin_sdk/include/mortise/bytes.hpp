// Plain bytes: fields written one after another, and the flat layouts of strings, sequences and maps.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "mortise/status.hpp"

namespace mortise {

class ByteWriter {
 public:
  template <class T>
  void Put(const T& field) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
    bytes_.append(reinterpret_cast<const char*>(&field), sizeof field);
  }
  void PutBytes(std::string_view bytes) {
    Put<uint64_t>(bytes.size());
    bytes_ += bytes;
  }
  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// Reads what a ByteWriter wrote, and throws rather than pass the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  T Get() {
    T field{};  // NOLINT(bugprone-invalid-enum-default-initialization): it is overwritten at once.
    Take(sizeof field).copy(reinterpret_cast<char*>(&field), sizeof field);
    return field;
  }
  std::string_view GetBytes() { return Take(Get<uint64_t>()); }
  std::string_view Take(size_t size) {
    if (size > rest_.size()) Fail("the bytes end early: ", size, " more are needed, and ", rest_.size(), " are left");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

 private:
  std::string_view rest_;
};

template <class T>
std::string_view AsBytes(Span<T> elements) {
  return {reinterpret_cast<const char*>(elements.data()), elements.size() * sizeof(T)};
}

// The layout of MORTISE_STRING, from any range of strings or string views.
template <class Strings>
std::string PackStrings(const Strings& strings) {
  ByteWriter offsets;
  uint64_t end = 0;
  offsets.Put(end);
  for (const auto& string : strings) offsets.Put(end += string.size());
  std::string packed = offsets.bytes();
  for (const auto& string : strings) packed += string;
  return packed;
}

inline std::vector<std::string_view> UnpackStrings(std::string_view packed, size_t count) {
  ByteReader offsets(packed);
  ByteReader text(packed);
  text.Take((count + 1) * sizeof(uint64_t));
  std::vector<std::string_view> strings;
  for (auto begin = offsets.Get<uint64_t>(); strings.size() < count; begin += strings.back().size()) {
    strings.push_back(text.Take(offsets.Get<uint64_t>() - begin));
  }
  return strings;
}

// One tensor of a sequence, borrowed.
struct SequenceItem {
  Shape dims;
  std::string_view bytes;
};

// The layout of MORTISE_VALUE_SEQUENCE.
inline std::string PackSequence(const std::vector<SequenceItem>& items) {
  std::vector<std::string> records;
  for (const SequenceItem& item : items) {
    ByteWriter record;
    record.Put(static_cast<int64_t>(item.dims.size()));
    for (const int64_t dim : item.dims) record.Put(dim);
    record.PutBytes(item.bytes);
    records.push_back(record.bytes());
    records.back().resize((records.back().size() + 7) / 8 * 8);
  }
  return PackStrings(records);
}

inline std::vector<SequenceItem> UnpackSequence(std::string_view packed, size_t count) {
  std::vector<SequenceItem> items;
  for (const std::string_view bytes : UnpackStrings(packed, count)) {
    ByteReader record(bytes);
    SequenceItem& item = items.emplace_back();
    for (auto rank = record.Get<int64_t>(); rank > 0; --rank) item.dims.push_back(record.Get<int64_t>());
    item.bytes = record.GetBytes();
  }
  return items;
}

// One map, borrowed. Its keys and its values are each the bytes of a tensor of `size` elements.
struct MapItem {
  size_t size = 0;
  std::string_view keys;
  std::string_view values;
};

// The layout of the MORTISE_MAP types.
inline std::string PackMaps(const std::vector<MapItem>& maps) {
  const auto padded = [](std::string_view bytes) { return (bytes.size() + 7) / 8 * 8; };
  ByteWriter packed;
  uint64_t end = 0;
  packed.Put(end);
  for (const MapItem& map : maps) packed.Put(end += 3 * sizeof(uint64_t) + padded(map.keys) + padded(map.values));
  for (const MapItem& map : maps) {
    packed.Put<uint64_t>(map.size);
    for (const std::string_view bytes : {map.keys, map.values}) {
      packed.PutBytes(bytes);
      for (size_t i = bytes.size(); i < padded(bytes); ++i) packed.Put('\0');
    }
  }
  return packed.bytes();
}

inline std::vector<MapItem> UnpackMaps(std::string_view packed, size_t count) {
  std::vector<MapItem> maps;
  for (const std::string_view bytes : UnpackStrings(packed, count)) {
    ByteReader record(bytes);
    MapItem& map = maps.emplace_back();
    map.size = record.Get<uint64_t>();
    for (std::string_view* part : {&map.keys, &map.values}) {
      *part = record.GetBytes();
      record.Take(-part->size() % 8);
    }
  }
  return maps;
}

}  // namespace mortise
