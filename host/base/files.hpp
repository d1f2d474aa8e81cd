// Whole files. Errors give the cause but not the path, which callers add once for all that they do with the file.
#pragma once

#include <filesystem>
#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.hpp"

namespace mortise::host {

// In lower case, with its dot.
std::string SuffixOf(const std::filesystem::path& path);

// `path`, and then what each symbolic link leads to in turn. The last need not exist. A loop is cut short.
std::vector<std::filesystem::path> LinkChain(const std::filesystem::path& path);

// Throws if its size is known, and over `limit`.
std::ifstream OpenFile(const std::filesystem::path& path, uint64_t limit = UINT64_MAX);

// Throws, without reading it all, if it has more than `limit` bytes.
std::string ReadFile(const std::filesystem::path& path, uint64_t limit = kMaxDataFileBytes);

// The rest is in write_file.cpp.

// Waiting for the disk takes milliseconds, which is too long for files that are written by the thousand.
enum class Durability { kOnDisk, kInCache };

// Leaves either the whole new file or whatever was there before: with kOnDisk, even if the machine loses power.
// Links are followed.
// A file that is replaced must be writable. It keeps its permissions, and its owner and group where that is allowed.
// A pipe, a device, or an open descriptor such as /dev/stdout is written to and never replaced.
void WriteFile(const std::filesystem::path& path, const std::vector<std::string_view>& parts,
               Durability durability = Durability::kOnDisk);

// The descriptor of this process that a path such as /dev/stdout or /dev/fd/3 names. It need not be open.
std::optional<int> DescriptorNamedBy(const std::filesystem::path& path);

// For the name of a temporary file. A process id would not do, since it repeats in containers that share a folder.
std::string RandomName();

}  // namespace mortise::host
