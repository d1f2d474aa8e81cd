#include "ml/table.hpp"

#include <array>

namespace mortise::aicpu {
namespace {

// Each array follows its size, and both are padded to this, so that no node of a forest straddles two cache lines.
constexpr size_t kArrayAlignment = 16;
using ArrayHeader = std::array<uint64_t, kArrayAlignment / sizeof(uint64_t)>;

}  // namespace

Value OneOf(Node node, std::initializer_list<std::string_view> names) {
  std::string_view found;
  for (const std::string_view name : names) {
    if (!node.Attr(name) || node.Attr(name).size() == 0) continue;
    if (!found.empty()) Invalid("it has both '", found, "' and '", name, "'; wanted one of them");
    found = name;
  }
  return found.empty() ? Value() : node.Attr(found);
}

void TableWriter::PutBytes(std::string_view bytes) {
  const ArrayHeader header{bytes.size()};
  bytes_.append(AsBytes<const uint64_t>(header)).append(bytes).append(-bytes.size() % kArrayAlignment, '\0');
}

std::string_view TableReader::GetBytes() {
  const std::string_view bytes = reader_.Take(reader_.Get<ArrayHeader>()[0]);
  reader_.Take(-bytes.size() % kArrayAlignment);
  return bytes;
}

}  // namespace mortise::aicpu
