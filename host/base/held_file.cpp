#include "base/held_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <system_error>

#include "base/error.hpp"

namespace mortise::host {
namespace {

[[noreturn]] void ThrowSystemError(const char* action) {
  Throw(errno == ENOMEM ? Code::kOutOfMemory : Code::kInvalidArgument, "cannot ", action, ": ",
        std::generic_category().message(errno));
}

[[noreturn]] void ThrowFileChanged() { Throw(Code::kFailed, "it has been written to since the session opened it"); }

void* MapFile(const Descriptor& file, size_t size) {
  void* address = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) ThrowSystemError("map it");
  return address;
}

// `transfer` moves some bytes, from `done` on, and returns what read(2) would.
template <class Transfer>
void TransferAll(size_t size, const Transfer& transfer) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(transfer(done));
    if (count == 0 || (count < 0 && errno == EFAULT)) ThrowFileChanged();
    if (count < 0) ThrowSystemError("read it");
    done += static_cast<size_t>(count);
  }
}

}  // namespace

uint64_t Checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

// Without O_NONBLOCK, opening a pipe would wait for a writer.
HeldFile::HeldFile(const std::filesystem::path& path)
    : descriptor_(OpenDescriptor(path.c_str(), O_RDONLY | O_NONBLOCK)) {
  struct stat status{};
  if (!descriptor_.is_open() || fstat(descriptor_.get(), &status) != 0) ThrowSystemError("open it");
  if (S_ISDIR(status.st_mode)) Reject("it is a directory; wanted a file");
  if (!S_ISREG(status.st_mode)) Reject("it is not a regular file");
  size_ = static_cast<uint64_t>(status.st_size);
  mapping_ = MapFile(descriptor_, mapped_size_);
}

HeldFile::~HeldFile() { munmap(mapping_, mapped_size_); }

std::shared_ptr<void> HeldFile::Map() {
  const std::scoped_lock lock(mutex_);
  return {MapFile(descriptor_, size_), [size = size_](void* mapped) { munmap(mapped, size); }};
}

void HeldFile::CheckRange(uint64_t offset, size_t size) const {
  if (offset > size_ || size > size_ - offset)
    Reject("it has ", size_, " bytes; wanted ", size, " from offset ", offset);
}

void HeldFile::Read(uint64_t offset, std::span<char> bytes) {
  ReadUnchecked(offset, bytes);
  const uint64_t checksum = Checksum({bytes.data(), bytes.size()});
  const std::scoped_lock lock(mutex_);
  if (checksums_.try_emplace({offset, bytes.size()}, checksum).first->second != checksum) ThrowFileChanged();
}

void HeldFile::ReadUnchecked(uint64_t offset, std::span<char> bytes) {
  CheckRange(offset, bytes.size());
  const std::scoped_lock lock(mutex_);
  if (!descriptor_.is_open()) return ReadFromMapping(offset, bytes);
  TransferAll(bytes.size(), [&](size_t done) {
    return pread(descriptor_.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
  });
}

void HeldFile::CloseDescriptor() {
  const std::scoped_lock lock(mutex_);
  descriptor_ = Descriptor();
}

void HeldFile::ResizeMapping(size_t size) {
  void* address = mremap(mapping_, mapped_size_, size, MREMAP_MAYMOVE);
  if (address == MAP_FAILED) ThrowSystemError("map it");
  mapping_ = address;
  mapped_size_ = size;
}

// The bytes go through a pipe. It is then the kernel that touches the mapping, and it reports a missing page as EFAULT.
void HeldFile::ReadFromMapping(uint64_t offset, std::span<char> bytes) {
  if (bytes.empty()) return;
  int ends[2];
  if (const StandardStreamsGuard guard; pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) ThrowSystemError("read it");
  const Descriptor output(ends[0]);
  const Descriptor input(ends[1]);
  ResizeMapping(offset + bytes.size());
  const char* source = static_cast<const char*>(mapping_) + offset;
  TransferAll(bytes.size(), [&](size_t done) {
    constexpr size_t kPipeCapacity = 64 << 10;
    const ssize_t count = write(input.get(), source + done, std::min(bytes.size() - done, kPipeCapacity));
    return count > 0 ? read(output.get(), &bytes[done], static_cast<size_t>(count)) : count;
  });
  // The pages that were touched would otherwise count as this process's memory.
  ResizeMapping(1);
}

}  // namespace mortise::host
