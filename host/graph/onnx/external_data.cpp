#include "graph/onnx/external_data.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/pages.hpp"

namespace mortise::host {
namespace {

namespace fs = std::filesystem;

uint64_t ParseCount(const onnx::StringStringEntryProto& entry) {
  const std::string& text = entry.value();
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (error != std::errc() || end != text.data() + text.size()) {
    Reject("its external ", entry.key(), " is '", text, "'; wanted a number");
  }
  return count;
}

bool IsInside(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

fs::path RealPath(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  if (error) Reject("cannot open it: ", error.message());
  return real;
}

// Hugging Face's cache keeps a repository's files in CACHE/REPOSITORY/blobs. A large one is there only as a link to
// CACHE/blobs/ab/ab12..., in a store that all repositories share and that a marker file identifies.
bool IsLinkToSharedBlob(const fs::path& link, const fs::path& real) {
  const fs::path repository_blobs = link.parent_path();
  const fs::path store = repository_blobs.parent_path().parent_path() / "blobs";
  std::error_code absent;
  return repository_blobs.filename() == "blobs" &&
         real.parent_path() == store / real.filename().native().substr(0, 2) &&
         fs::is_regular_file(store / ".huggingface-shared-blobs", absent);
}

// The real path, except that a shared blob counts as lying in the repository that links to it.
fs::path HomeOf(const fs::path& path) {
  fs::path real = RealPath(path);
  for (const fs::path& step : LinkChain(path)) {
    fs::path link = RealPath(step.parent_path()) / step.filename();
    if (IsLinkToSharedBlob(link, real)) return link;
  }
  return real;
}

// A model hub's cache links the model and its data into one other folder, so that folder counts as the model's too.
fs::path ResolveExternal(const fs::path& model, const std::string& location) {
  if (location.empty() || location.contains('\0')) Reject("it is not the name of a file");
  // The location itself must stay inside the model's folder. Only a symbolic link, which the model cannot create, may
  // lead to that other folder.
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.is_absolute() || *relative.begin() == "..") Reject("it lies outside the model's folder");
  const fs::path folder = RealPath(fs::absolute(model).parent_path());
  fs::path file = HomeOf(folder / relative);
  if (!IsInside(file, folder) && !IsInside(file, HomeOf(fs::absolute(model)).parent_path())) {
    Reject("it lies outside the model's folder");
  }
  // Even opening a device can do harm.
  if (!fs::is_regular_file(file)) Reject("it is not a regular file");
  return file;
}

}  // namespace

ExternalData::ExternalData(const fs::path& only_file, DataAccess access) {
  HeldFile& file = files_.try_emplace("", only_file).first->second;
  if (access == DataAccess::kMap && file.size() > 0) mapping_ = {file.Map(), file.size()};
}

Tensor ExternalData::Read(const onnx::TensorProto& proto, const ValueType& type) {
  const size_t size = CheckedByteSize(type.data_type, *type.shape);
  std::string location;
  uint64_t offset = 0;
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location" && !model_.empty()) location = entry.value();
    if (entry.key() == "offset") offset = ParseCount(entry);
    if (entry.key() == "length" && ParseCount(entry) != size) {
      Reject("its external length is ", entry.value(), " bytes; ", ToString(type), " needs ", size);
    }
  }
  const auto read = [&] {
    constexpr size_t kMostDescriptors = 8;
    if (!files_.contains(location)) files_.try_emplace(location, ResolveExternal(model_, location));
    HeldFile& file = files_.at(location);
    // Before the allocation, which a false size would make enormous.
    file.CheckRange(offset, size);
    if (mapping_ && type.is_plannable() && offset % kAlignment == 0)
      return Tensor{type, mapping_.Part(offset, size), size};
    Tensor tensor = Tensor::Allocate(type.data_type, *type.shape);
    PopulatePages(tensor.data.get(), size);
    file.Read(offset, {static_cast<char*>(tensor.data.get()), size});
    if (files_.size() > kMostDescriptors) file.CloseDescriptor();
    return tensor;
  };
  return WithContext([&] { return StrCat("external data '", location, "'"); }, read);
}

void ExternalData::CloseDescriptors() {
  for (auto& [location, file] : files_) file.CloseDescriptor();
}

}  // namespace mortise::host
