#include "registry/loading/snapshot.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/file_size_limit.hpp"
#include "base/held_file.hpp"
#include "base/timeout.hpp"
#include "base/wire.hpp"
#include "base/words.hpp"
#include "registry/loading/elf.hpp"
#include "registry/loading/loader.hpp"

namespace mortise::host {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Files' times advance in ticks of up to 10 ms. A file that is younger could be written again and keep its identity.
constexpr Seconds kClockTick = 12ms;
// A file that is incomplete and was written more recently than this is taken to be still on its way.
constexpr Seconds kLongestPause = 1s;
constexpr Seconds kLongestWait = 10s;

void Pause() { std::this_thread::sleep_for(2ms); }

std::string IdentityOf(const struct stat& file) {
  return Pack(file.st_dev, file.st_ino, file.st_size, file.st_mtim, file.st_ctim);
}

Seconds AgeOf(const struct stat& file) {
  const auto written = std::chrono::seconds(file.st_mtim.tv_sec) + std::chrono::nanoseconds(file.st_mtim.tv_nsec);
  return std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - written);
}

struct FileCopy {
  Descriptor memory;
  std::string identity;
  uint64_t checksum = 0;
  bool is_cut_short = false;
  Dependencies dependencies;
};

// The name shows in /proc/PID/maps. The result is not open if that fails.
Descriptor CopyToMemory(const Descriptor& source, off_t size, const fs::path& name) {
  constexpr size_t kLongestName = 200;
  const StandardStreamsGuard guard;
  Descriptor memory(memfd_create(name.native().substr(0, kLongestName).c_str(), MFD_CLOEXEC));
  if (!memory.is_open() || ResizeWithoutSignal(memory.get(), size) != 0) return Descriptor();
  for (off_t done = 0; done < size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(sendfile(memory.get(), source.get(), &done, size - done));
    if (count < 0) return Descriptor();
    if (count == 0) break;  // It has been truncated, which the caller finds out.
  }
  return memory;
}

bool Prepare(FileCopy& copy, size_t size) {
  if (size == 0) return true;
  void* mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, copy.memory.get(), 0);
  if (mapped == MAP_FAILED) return false;
  const std::shared_ptr<void> mapping(mapped, [size](void* address) { munmap(address, size); });
  const std::string_view bytes(static_cast<const char*>(mapped), size);
  copy.checksum = Checksum(bytes);
  copy.is_cut_short = IsCutShort(bytes);
  copy.dependencies = DependenciesOf(bytes);
  WeakenUniqueSymbols({static_cast<char*>(mapped), size});
  return true;
}

// Nothing if it is no regular file that can be read, or there is no memory to copy it to.
std::optional<FileCopy> CopyWhenWhole(const fs::path& path) {
  // A file that is replaced without a break would never be a tick old.
  const Deadline impatient = After(20 * kClockTick);
  for (const Deadline last = After(kLongestWait);; Pause()) {
    if (!AwaitFile(path)) return std::nullopt;
    const Descriptor source = OpenDescriptor(path.c_str(), O_RDONLY | O_NONBLOCK);
    if (!source.is_open() && errno == ENOENT && !fs::is_symlink(path)) continue;
    struct stat before{};
    if (fstat(source.get(), &before) != 0 || !S_ISREG(before.st_mode)) return std::nullopt;
    const bool is_fresh = AgeOf(before) < kClockTick;
    if (is_fresh && Deadline::clock::now() < impatient) continue;

    FileCopy copy{CopyToMemory(source, before.st_size, path.filename()), is_fresh ? "" : IdentityOf(before)};
    if (!copy.memory.is_open() || !Prepare(copy, before.st_size)) return std::nullopt;
    struct stat after{};
    fstat(source.get(), &after);
    const bool has_changed = Pack(after.st_size, after.st_mtim) != Pack(before.st_size, before.st_mtim);
    const bool may_be_on_its_way = (copy.is_cut_short || before.st_size == 0) && AgeOf(before) < kLongestPause;
    if (!has_changed && !may_be_on_its_way) return copy;
    if (Deadline::clock::now() > last) return FileCopy{.memory = Descriptor(), .is_cut_short = true};
  }
}

struct SearchFolder {
  fs::path path;
  bool is_relative_to_origin;
};

SearchFolder Resolve(std::string_view entry, const fs::path& library) {
  for (const std::string_view origin : {"$ORIGIN", "${ORIGIN}"}) {
    if (entry.starts_with(origin))
      return {fs::path(StrCat(library.parent_path().native(), entry.substr(origin.size()))).lexically_normal(), true};
  }
  return {entry, false};
}

// Follows the loader's search, as far as it leads through $ORIGIN.
class Collector {
 public:
  explicit Collector(const fs::path& path) : snapshot_{path} {}

  // False if it cannot be copied. `inherited` has the RPATHs of the libraries that led to it.
  bool Add(const fs::path& path, const std::string& name, const std::vector<SearchFolder>& inherited) {
    std::optional<FileCopy> copy = CopyWhenWhole(path);
    if (!copy) return false;
    snapshot_.stamps.Add(path, copy->identity);
    snapshot_.libraries.push_back({path, name, copy->checksum});
    copies_.push_back(std::move(copy->memory));
    if (copy->is_cut_short) snapshot_.defect = StrCat(name.empty() ? "it" : path.native(), " is cut short");

    const auto& [needed, rpath, runpath] = copy->dependencies;
    std::vector<SearchFolder> folders;
    for (const std::string_view entry : Words(runpath ? *runpath : rpath, ':')) {
      const SearchFolder& folder = folders.emplace_back(Resolve(entry, path));
      if (folder.is_relative_to_origin) snapshot_.search_folders.push_back(folder.path);
    }
    if (!runpath) folders.append_range(inherited);
    return std::ranges::all_of(
        needed, [&](const std::string& each) { return AddNeeded(each, path, folders, runpath ? inherited : folders); });
  }

  Snapshot Finish() {
    snapshot_.copies = std::make_shared<const std::vector<Descriptor>>(std::move(copies_));
    return std::move(snapshot_);
  }

 private:
  bool AddNeeded(const std::string& name, const fs::path& user, const std::vector<SearchFolder>& folders,
                 const std::vector<SearchFolder>& inherited) {
    if (name.contains('/')) {
      if (const SearchFolder file = Resolve(name, user); file.is_relative_to_origin)
        snapshot_.search_folders.push_back(file.path.parent_path());
      return true;
    }
    if (std::ranges::contains(snapshot_.libraries, name, &Snapshot::Library::name)) return true;
    for (const auto& [folder, is_relative_to_origin] : folders) {
      const fs::path path = folder / name;
      std::error_code unreadable;
      if (fs::exists(path, unreadable))
        return !is_relative_to_origin || IsLoadedByOthers(name) || Add(path, name, inherited);
      if (is_relative_to_origin) snapshot_.stamps.Add(path, IdentityOf({}));
    }
    return true;
  }

  Snapshot snapshot_;
  std::vector<Descriptor> copies_;
};

}  // namespace

std::string Stamps::IdentityOf(const fs::path& path) {
  struct stat file{};
  stat(path.c_str(), &file);
  return host::IdentityOf(file);
}

bool Stamps::AreCurrent() const {
  return std::ranges::all_of(stamps_, [](const auto& stamp) { return IdentityOf(stamp.first) == stamp.second; });
}

Snapshot Snapshot::InPlace(const fs::path& path) {
  Snapshot snapshot{path};
  snapshot.stamps.Add(path, Stamps::IdentityOf(path));
  return snapshot;
}

Snapshot Snapshot::Take(const fs::path& path) {
  Collector collector(path);
  return collector.Add(path, "", {}) ? collector.Finish() : InPlace(path);
}

std::vector<int> Snapshot::Descriptors() const {
  if (!copies) return {};
  return *copies | std::views::transform(&Descriptor::get) | std::ranges::to<std::vector>();
}

void Snapshot::AdoptDescriptors(int first) {
  std::vector<Descriptor> inherited;
  while (inherited.size() < libraries.size()) inherited.emplace_back(first++);
  copies = std::make_shared<const std::vector<Descriptor>>(std::move(inherited));
}

bool AwaitFile(const fs::path& path) {
  std::error_code unreadable;
  for (const Deadline last = After(100ms); !fs::exists(fs::symlink_status(path, unreadable)); Pause()) {
    if (Deadline::clock::now() > last) return false;
  }
  return true;
}

}  // namespace mortise::host
