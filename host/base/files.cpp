#include "base/files.hpp"

#include <array>
#include <cctype>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "base/descriptor.hpp"
#include "base/error.hpp"

namespace mortise::host {
namespace {

std::string LastError() { return std::generic_category().message(errno); }

// A pipe has no size to ask for, and need not end.
std::string ReadStream(std::ifstream& stream, uint64_t limit) {
  std::string bytes;
  for (std::array<char, 16 << 10> chunk{}; stream.read(chunk.data(), chunk.size()).gcount() > 0;) {
    bytes.append(chunk.data(), stream.gcount());
    if (bytes.size() > limit) Reject("it has more than ", limit, " bytes, which is the limit");
  }
  if (stream.bad()) Reject("cannot read it: ", LastError());
  return bytes;
}

}  // namespace

std::string SuffixOf(const std::filesystem::path& path) {
  std::string suffix = path.extension();
  for (char& letter : suffix) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return suffix;
}

std::vector<std::filesystem::path> LinkChain(const std::filesystem::path& path) {
  constexpr size_t kMostLinks = 40;  // As in Linux.
  std::vector<std::filesystem::path> chain{path};
  while (chain.size() <= kMostLinks) {
    std::error_code not_a_link;
    const std::filesystem::path target = read_symlink(chain.back(), not_a_link);
    if (not_a_link) break;
    chain.push_back(chain.back().parent_path() / target);
  }
  return chain;
}

std::ifstream OpenFile(const std::filesystem::path& path, uint64_t limit) {
  const StandardStreamsGuard guard;
  std::ifstream file(path, std::ios::binary);
  if (!file) Reject("cannot open it: ", LastError());
  if (std::filesystem::is_directory(path)) Reject("it is a directory; wanted a file");
  const uint64_t size = std::filesystem::is_regular_file(path) ? std::filesystem::file_size(path) : 0;
  if (size > limit) Reject("it has ", size, " bytes; the limit is ", limit);
  return file;
}

std::string ReadFile(const std::filesystem::path& path, uint64_t limit) {
  std::ifstream file = OpenFile(path, limit);
  if (!std::filesystem::is_regular_file(path)) return ReadStream(file, limit);
  std::string bytes;
  const size_t size = std::filesystem::file_size(path);
  bytes.resize_and_overwrite(size, [&](char* data, size_t /*capacity*/) {
    return static_cast<size_t>(file.read(data, static_cast<std::streamsize>(size)).gcount());
  });
  if (file.bad()) Reject("cannot read it: ", LastError());
  return bytes;
}

}  // namespace mortise::host
