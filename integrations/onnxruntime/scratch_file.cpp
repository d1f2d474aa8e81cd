#include "scratch_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

namespace mortise::ort {
namespace {

constexpr uint64_t kOffsetAlignment = 64;

std::string LastError() { return std::generic_category().message(errno); }

// Writing past it would raise SIGXFSZ, which ends the process.
bool PassesFileSizeLimit(uint64_t size) {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur;
}

}  // namespace

ScratchFile::~ScratchFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void ScratchFile::Create() {
  // Not /tmp, which is often in memory.
  const char* chosen = std::getenv("TMPDIR");
  folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
  std::string name = folder_ + "/mortise-XXXXXX";
  int created = mkostemp(name.data(), O_CLOEXEC);
  if (created >= 0) {
    unlink(name.c_str());
  } else {
    // Containers often have nowhere to write.
    log_.Write(MORTISE_LOG_WARNING, "host",
               StrCat("cannot write to ", folder_, ": ", LastError(), ". The original weights stay in memory, ",
                      "unless TMPDIR names a folder on a disk"));
    folder_ = "memory";
    created = memfd_create("mortise", MFD_CLOEXEC);
  }
  // With the number of a standard stream that is closed, it would receive what the program logs.
  if (created >= 0) descriptor_ = fcntl(created, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  const std::string cause = LastError();
  if (created >= 0) close(created);
  if (descriptor_ < 0) Fail("cannot make a file for the weights: ", cause);
}

ScratchFile::Range ScratchFile::Append(std::string_view bytes) {
  if (descriptor_ < 0) Create();
  const uint64_t offset = (size_ + kOffsetAlignment - 1) / kOffsetAlignment * kOffsetAlignment;
  if (PassesFileSizeLimit(offset + bytes.size())) Fail("the weights pass the limit on a file's size (ulimit -f)");
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done)));
    if (count < 0) Fail("cannot keep the weights in ", folder_, ": ", LastError(), ". TMPDIR chooses the folder");
    done += count;
  }
  size_ = offset + bytes.size();
  return {offset, bytes.size()};
}

void ScratchFile::Free(Range range) const {
  if (range.size == 0) return;
  fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(range.offset),
            static_cast<off_t>(range.size));
}

std::string ScratchFile::path() const { return descriptor_ >= 0 ? StrCat("/proc/self/fd/", descriptor_) : ""; }

}  // namespace mortise::ort
