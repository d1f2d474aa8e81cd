#include "planner/length_guess.hpp"

#include <algorithm>

namespace mortise::host {
namespace {

// A plan for all lengths misses at the next step if something else changes too. Once may be a state that has moved.
constexpr int kMostMissesInARow = 2;
// Indices beyond this are no lengths, but marks such as "to the end".
constexpr int64_t kLongestLength = int64_t{1} << 30;

// What may grow in a value: its dimensions, or else the integers that decide a shape.
Shape SizesOf(const Guard& guard, bool are_elements) {
  if (!are_elements) return *guard.type.shape;
  Shape elements;
  if (!guard.bytes || !IsIndexType(guard.type.data_type)) return elements;
  const Tensor held = Tensor::FromBytes(guard.type, *guard.bytes);
  for (size_t i = 0; i < held.size(); ++i) elements.push_back(IndexAt(held.data_type(), held.data.get(), i));
  return elements;
}

std::vector<Linear> AsConstants(const Shape& numbers) {
  std::vector<Linear> constants;
  for (const int64_t number : numbers) constants.push_back({0, number});
  return constants;
}

}  // namespace

std::optional<Lengths> LengthGuesser::Guess(const CompiledModel& compiled, const std::vector<Guard>& guards) {
  std::unordered_map<ValueId, Guard> before;
  for (Guard& guard : std::exchange(previous_, guards)) before.emplace(guard.value, std::move(guard));

  Lengths lengths;
  Sizes grown;
  bool is_step = false;
  for (const Guard& guard : guards) {
    const auto old = before.find(guard.value);
    if (old == before.end() || !guard.type.is_plannable() || !old->second.type.is_plannable()) continue;
    const bool are_elements = guard.type == old->second.type;
    const Shape now = SizesOf(guard, are_elements);
    const Shape then = SizesOf(old->second, are_elements);
    if (now.size() != then.size()) continue;
    std::vector<Linear> sizes = AsConstants(now);
    const size_t grown_before = grown.size();
    for (size_t i = 0; i < now.size(); ++i) {
      if (now[i] <= then[i] || then[i] < 0 || now[i] > kLongestLength) continue;
      if (grown.empty()) lengths = {guard.value, i, now[i]};
      grown.emplace_back(guard.value, i);
      sizes[i] = {1, now[i] - lengths.low};
      is_step = is_step || now[i] == then[i] + 1 || compiled.state.contains(guard.value);
    }
    if (grown.size() == grown_before) continue;
    const DataType type = guard.type.data_type;
    if (are_elements) {
      lengths.values.try_emplace(guard.value, type, AsConstants(*guard.type.shape), std::move(sizes));
    } else if (grown.size() == grown_before + 1 && grown.back().second < MORTISE_LENGTH_AXES && BitsOf(type) % 8 == 0) {
      lengths.values.try_emplace(guard.value, type, std::move(sizes));
    } else {
      return std::nullopt;
    }
  }
  // Sizes that were lengths before have outgrown their plan.
  if (grown.empty() || (!is_step && grown != guessed_) || hopeless_.contains(grown)) return std::nullopt;
  misses_in_a_row_ = grown == guessed_ && guessed_at_ == lengths.low - 1 ? misses_in_a_row_ + 1 : 0;
  guessed_ = std::move(grown);
  guessed_at_ = lengths.low;
  if (misses_in_a_row_ <= kMostMissesInARow) return lengths;
  GiveUp();
  return std::nullopt;
}

}  // namespace mortise::host
