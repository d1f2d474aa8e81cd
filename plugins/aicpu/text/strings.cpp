// Joining and splitting strings.
#include <algorithm>
#include <string>
#include <vector>

#include "common/elements.hpp"
#include "common/walk.hpp"
#include "mortise/kernel.hpp"

namespace mortise::aicpu {
namespace {

using Views = std::vector<std::string_view>;

constexpr std::string_view kSpaces = " \t\n\v\f\r";

// Without a delimiter, any run of spaces separates, and those at the ends do not count. A negative limit is none.
Views SplitText(std::string_view text, std::string_view delimiter, int64_t most_splits) {
  Views pieces;
  if (delimiter.empty()) text = text.substr(0, text.find_last_not_of(kSpaces) + 1);
  if (delimiter.empty() && text.empty()) return pieces;
  while (true) {
    if (delimiter.empty()) text.remove_prefix(text.find_first_not_of(kSpaces));
    const size_t found = delimiter.empty() ? text.find_first_of(kSpaces) : text.find(delimiter);
    const size_t end = std::ssize(pieces) == most_splits ? std::string_view::npos : found;
    pieces.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return pieces;
    text.remove_prefix(end + delimiter.size());
  }
}

}  // namespace

void StringConcat(const KernelContext& context) {
  const Value a = context.Input(0);
  const Value b = context.Input(1);
  const Ints dims = BroadcastDims(a.dims(), b.dims());
  const Walk walk = Walk::Broadcast(dims, {a.dims(), b.dims()});
  const Views left = a.strings();
  const Views right = b.strings();
  std::vector<std::string> joined(walk.size());
  for (int64_t i = 0; i < walk.size(); ++i) {
    const Walk::Offsets at = walk.At(i);
    joined[i] = StrCat(left[at[0]], right[at[1]]);
  }
  context.SetOutput(0, dims, PackStrings(joined));
}

void StringSplit(const KernelContext& context) {
  const Value input = context.Input(0);
  const std::string_view delimiter = context.node().StringAttr("delimiter", "");
  const int64_t most_splits = context.node().IntAttr("maxsplit", -1);
  std::vector<Views> rows;
  std::vector<int64_t> counts;
  int64_t widest = 0;
  for (const std::string_view text : input.strings()) {
    counts.push_back(std::ssize(rows.emplace_back(SplitText(text, delimiter, most_splits))));
    widest = std::max(widest, counts.back());
  }
  Views padded(rows.size() * widest);
  for (int64_t i = 0; i < std::ssize(rows); ++i) std::ranges::copy(rows[i], padded.begin() + i * widest);
  Ints dims = input.dims();
  dims.Append(widest);
  context.SetOutput(0, dims, PackStrings(padded));
  Store(counts.data(), context.Output(1, input.dims()));
}

}  // namespace mortise::aicpu
