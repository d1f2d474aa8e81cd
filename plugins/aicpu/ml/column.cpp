#include "ml/column.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace mortise::aicpu {
namespace {

DataType WidestOfKind(DataType type) {
  if (type == DataType::kString) return type;
  ExpectReal(type);
  return IsInteger(type) ? DataType::kInt64 : DataType::kFloat64;
}

// The same keys, in a form in which those that are equal have equal bytes. It may borrow from `storage`.
Column Canonical(const Column& keys, std::vector<uint64_t>& storage) {
  const DataType type = WidestOfKind(keys.type());
  if (type == keys.type() && type != DataType::kFloat64) return keys;
  storage.resize(keys.size());
  if (type == DataType::kInt64) {
    Convert(keys.type(), keys.bytes().data(), type, storage.data(), keys.size());
  } else {
    std::vector<double> numbers(keys.size());
    Convert(keys.type(), keys.bytes().data(), type, numbers.data(), keys.size());
    std::ranges::transform(numbers, storage.begin(), [](double number) {
      return std::bit_cast<uint64_t>(std::isnan(number) ? std::numeric_limits<double>::quiet_NaN() : number + 0.0);
    });
  }
  return {type, keys.size(), AsBytes<const uint64_t>(storage)};
}

// Compiled files hold slots that this chose, so it cannot be std::hash, which may change with the library.
uint64_t HashOfKey(std::string_view key) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  uint64_t hash = key.size();
  for (size_t at = 0; at < key.size(); at += sizeof(uint64_t)) {
    uint64_t word = 0;
    key.copy(reinterpret_cast<char*>(&word), sizeof word, at);
    hash = (hash ^ word ^ (word >> 32)) * kGoldenRatio;
    hash ^= hash >> 32;
  }
  return hash * kGoldenRatio >> 32;
}

// The slot that has the key's position, or else the empty one where that belongs. At least half of them are empty.
size_t SlotOfKey(std::string_view key, const Column& keys, Span<const int32_t> slots) {
  const size_t mask = slots.size() - 1;
  size_t slot = HashOfKey(key) & mask;
  while (slots[slot] != KeyIndex::kNotFound && keys[slots[slot]] != key) slot = (slot + 1) & mask;
  return slot;
}

}  // namespace

Column Column::Read(TableReader& table) {
  const auto type = table.Get<DataType>();
  const auto size = table.Get<int64_t>();
  return {type, size, table.GetBytes()};
}

void Column::Write(TableWriter& table) const {
  table.Put(type_);
  table.Put(size_);
  table.PutBytes(bytes_);
}

std::string_view Column::operator[](int64_t position) const {
  if (type_ != DataType::kString) return bytes_.substr(position * BitsOf(type_) / 8, BitsOf(type_) / 8);
  ByteReader offsets(bytes_.substr(position * sizeof(uint64_t)));
  const auto begin = offsets.Get<uint64_t>();
  return bytes_.substr((size_ + 1) * sizeof(uint64_t) + begin, offsets.Get<uint64_t>() - begin);
}

void Column::Gather(Span<const int64_t> positions, const KernelContext& context, size_t output, Dims dims,
                    std::string_view otherwise) const {
  if (!context.HasOutput(output)) return;
  if (context.OutputType(output) != type_)
    Fail("output ", output, " is ", context.OutputType(output), "; wanted ", type_);
  const auto at = [&](int64_t position) { return position < 0 ? otherwise : (*this)[position]; };
  if (type_ == DataType::kString) {
    std::vector<std::string_view> strings(positions.size());
    std::ranges::transform(positions, strings.begin(), at);
    return context.SetOutput(output, dims, PackStrings(strings));
  }
  char* next = context.Output(output, dims).mutable_data<char>();
  for (const int64_t position : positions) next = std::ranges::copy(at(position), next).out;
}

void KeyIndex::Write(const Column& keys, Repeats repeats, TableWriter& table) {
  if (!std::in_range<int32_t>(keys.size())) Invalid("it has ", keys.size(), " keys, which is too many");
  std::vector<uint64_t> storage;
  const Column canonical = Canonical(keys, storage);
  std::vector<int32_t> slots(std::bit_ceil<size_t>(2 * keys.size() + 1), kNotFound);
  for (int32_t position = 0; position < keys.size(); ++position) {
    int32_t& slot = slots[SlotOfKey(canonical[position], canonical, slots)];
    if (slot != kNotFound && repeats == Repeats::kInvalid) Invalid("keys ", slot, " and ", position, " are the same");
    if (slot == kNotFound || repeats == Repeats::kLast) slot = position;
  }
  canonical.Write(table);
  table.PutArray<int32_t>(slots);
}

KeyIndex::KeyIndex(TableReader& table) : keys_(Column::Read(table)), slots_(table.GetArray<int32_t>()) {}

std::vector<int64_t> KeyIndex::Find(const Column& queries) const {
  std::vector<uint64_t> storage;
  const Column canonical = Canonical(queries, storage);
  if (canonical.type() != keys_.type()) Fail("the input is ", queries.type(), ", but the keys are ", keys_.type());
  std::vector<int64_t> positions(queries.size());
  for (int64_t i = 0; i < queries.size(); ++i) positions[i] = slots_[SlotOfKey(canonical[i], keys_, slots_)];
  return positions;
}

}  // namespace mortise::aicpu
