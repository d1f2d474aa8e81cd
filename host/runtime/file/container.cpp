#include "runtime/file/container.hpp"

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/memory.hpp"
#include "mortise/bytes.hpp"
#include "runtime/file/compiled_file.hpp"

namespace mortise::host {
namespace {

constexpr uint64_t kFormatVersion = 1;
constexpr size_t kLargestInlineBlob = 256;

// Little-endian, like every machine that Mortise runs on.
struct FileHeader {
  std::array<char, kCompiledFileMagic.size()> magic;
  uint64_t version;
  uint64_t description_size;
  uint64_t description_checksum;
};

std::string_view BytesAt(const Buffer& data, size_t size) { return {static_cast<const char*>(data.get()), size}; }

}  // namespace

proto::Blob ContainerWriter::Add(const Buffer& data, size_t size) {
  proto::Blob blob;
  blob.set_size(size);
  if (!data) return blob;
  const std::string_view bytes = BytesAt(data, size);
  if (size <= kLargestInlineBlob) {
    blob.set_inline_bytes(bytes);
    return blob;
  }
  const uint64_t checksum = Checksum(bytes);
  for (auto [same, end] = by_checksum_.equal_range(checksum); same != end; ++same) {
    blob.set_section(same->second);
    if (BytesAt(sections_[same->second], description_.sections(static_cast<int>(same->second)).size()) == bytes)
      return blob;
  }
  blob.set_section(static_cast<uint32_t>(sections_.size()));
  by_checksum_.emplace(checksum, blob.section());
  sections_.push_back(data);
  proto::Section& section = *description_.add_sections();
  section.set_offset(AlignUp(end_, kAlignment));
  section.set_size(size);
  section.set_checksum(checksum);
  end_ = section.offset() + size;
  return blob;
}

void ContainerWriter::Write(const std::filesystem::path& path) const {
  static constexpr std::array<char, kAlignment> kZeros{};
  const std::string description = description_.SerializeAsString();
  FileHeader header{{}, kFormatVersion, description.size(), Checksum(description)};
  std::ranges::copy(kCompiledFileMagic, header.magic.begin());
  std::vector<std::string_view> parts{AsBytes<const FileHeader>({&header, 1}), description};
  size_t written = sizeof header + description.size();
  for (size_t i = 0; i < sections_.size(); ++i) {
    const size_t size = description_.sections(static_cast<int>(i)).size();
    parts.emplace_back(kZeros.data(), AlignUp(written, kAlignment) - written);
    parts.push_back(BytesAt(sections_[i], size));
    written = AlignUp(written, kAlignment) + size;
  }
  WriteFile(path, parts);
}

ContainerReader::ContainerReader(const std::filesystem::path& path, bool maps) : file_(path) {
  const uint64_t size = file_.size();
  if (size == 0) Reject("it is empty");
  FileHeader header{};
  file_.ReadUnchecked(0, {reinterpret_cast<char*>(&header), std::min<uint64_t>(size, sizeof header)});
  if (!kCompiledFileMagic.starts_with(std::string_view(header.magic).substr(0, size)))
    Reject("it is not a compiled model");
  if (size < sizeof header) Reject("it is cut short, inside its header");
  if (header.version != kFormatVersion) {
    Reject("it has version ", header.version, " of the .mtm format; this release reads version ", kFormatVersion);
  }
  if (size - sizeof header < header.description_size) Reject("it is cut short, inside its description");
  if (header.description_size > kMaxMessageBytes) Reject("its description is damaged");
  std::string description(header.description_size, '\0');
  file_.ReadUnchecked(sizeof header, description);
  if (Checksum(description) != header.description_checksum || !description_.ParseFromString(description)) {
    Reject("its description is damaged");
  }
  sections_start_ = std::min(AlignUp(sizeof header + description.size(), kAlignment), size);
  const uint64_t room = size - sections_start_;
  uint64_t small_bytes = 0;
  for (const proto::Section& section : description_.sections()) {
    if (section.size() < kHugePage) small_bytes += AlignUp(section.size(), kAlignment);
    if (section.offset() % kAlignment != 0 || section.offset() > room || section.size() > room - section.offset()) {
      Reject("it is cut short: it has ", size, " bytes, and a section ends beyond them");
    }
  }
  sections_.resize(description_.sections_size());
  if (maps) {
    mapping_ = file_.Map();
  } else {
    small_sections_ = Slab(std::min(small_bytes, room));
  }
}

std::shared_ptr<void> ContainerReader::Read(const proto::Section& section) {
  const uint64_t offset = sections_start_ + section.offset();
  if (mapping_) return {mapping_, static_cast<char*>(mapping_.get()) + offset};
  std::shared_ptr<void> data =
      section.size() < kHugePage ? small_sections_.Allocate(section.size()) : AllocateShared(section.size());
  file_.ReadUnchecked(offset, {static_cast<char*>(data.get()), section.size()});
  return data;
}

Buffer ContainerReader::Get(const proto::Blob& blob) {
  if (blob.has_inline_bytes() && blob.inline_bytes().size() == blob.size()) {
    Buffer copy = Buffer::Allocate(blob.size());
    blob.inline_bytes().copy(static_cast<char*>(copy.get()), blob.size());
    return copy;
  }
  if (blob.content_case() == proto::Blob::CONTENT_NOT_SET) return {};
  const auto index = static_cast<int>(blob.section());
  if (!blob.has_section() || blob.section() >= sections_.size() || description_.sections(index).size() != blob.size()) {
    Reject("its description is damaged");
  }
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<void> data = sections_[index].lock();
  if (!data) {
    const proto::Section& section = description_.sections(index);
    data = Read(section);
    if (Checksum({static_cast<const char*>(data.get()), section.size()}) != section.checksum())
      Reject("section ", index, " is damaged, or has been written to since the file was opened");
    sections_[index] = data;
  }
  return {std::move(data), blob.size()};
}

}  // namespace mortise::host
