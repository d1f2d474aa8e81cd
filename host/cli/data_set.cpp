#include "cli/data_set.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <ranges>
#include <set>

#include "base/files.hpp"
#include "cli/command.hpp"

namespace mortise::cli {
namespace {

// Data sets hold other JSON too, such as the data.json of ONNX's test layout, so that counts only if there are maps.
bool IsTensorFile(const Session& session, const std::filesystem::path& path) {
  const std::string suffix = host::SuffixOf(path);
  if (suffix != ".json") return std::ranges::contains(std::array{".npy", ".pb", ".bin"}, suffix);
  return std::ranges::any_of(std::views::iota(size_t{0}, session.input_count()), [&](size_t input) {
    return IsMap(static_cast<DataType>(session.input(input).type->data_type));
  });
}

// By their names without the suffix.
std::map<std::string, std::filesystem::path> FilesOfSample(const Session& session,
                                                           const std::filesystem::path& folder) {
  std::map<std::string, std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (IsTensorFile(session, entry.path())) files[entry.path().stem()] = entry.path();
  }
  return files;
}

// ONNX's test layout keeps the expected outputs beside the inputs.
bool IsExpectedOutput(const std::string& stem) {
  return stem.starts_with("output_") &&
         stem.find_first_not_of("0123456789", std::strlen("output_")) == std::string::npos;
}

}  // namespace

std::vector<std::filesystem::path> ListSamples(const Session& session, const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> folders;
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || IsExpectedOutput(entry.path().stem()) || name == "__MACOSX") continue;
    if (entry.is_directory()) folders.push_back(entry.path());
    if (IsTensorFile(session, entry.path())) files.push_back(entry.path());
  }
  if (error) BadUsage(folder.native(), ": cannot read it: ", error.message());
  if (!folders.empty() && !files.empty())
    BadUsage(folder.native(), ": it holds both folders and tensors; wanted one or the other");
  if (folders.empty() && files.empty())
    BadUsage(folder.native(), ": it holds no folder, and no .npy, .pb or .bin file");
  const auto is_named_for_default = [&](const std::filesystem::path& file) {
    const std::string name = file.stem();
    const auto is_fed = [&](size_t i) { return session.input(i).has_default != 0 && session.input(i).name == name; };
    return std::ranges::contains(session.default_inputs(), name, &MortisePort::name) ||
           std::ranges::any_of(std::views::iota(size_t{0}, session.input_count()), is_fed);
  };
  // Inputs that have defaults come last.
  const bool needs_several = session.input_count() > 1 && session.input(1).has_default == 0;
  if (folders.empty() && (needs_several || std::ranges::any_of(files, is_named_for_default))) return {folder};
  std::vector<std::filesystem::path>& samples = folders.empty() ? files : folders;
  std::ranges::sort(samples);
  return samples;
}

Session FeedingDefaultsOf(const Session& session, const std::filesystem::path& folder) {
  if (session.default_inputs().empty()) return session;
  std::set<std::string> stems;
  for (const std::filesystem::path& sample : ListSamples(session, folder)) {
    if (is_directory(sample)) stems.insert_range(FilesOfSample(session, sample) | std::views::keys);
  }
  std::vector<std::string> names;
  for (const MortisePort* port : session.default_inputs()) {
    if (stems.contains(port->name)) names.emplace_back(port->name);
  }
  return names.empty() ? session : session.Feeding(names);
}

std::vector<Tensor> LoadSample(const Session& session, const std::filesystem::path& sample,
                               std::vector<Tensor> common) {
  if (!is_directory(sample)) {
    if (common.empty()) BadUsage("the model has no input");
    common[0] = Tensor::Load(sample, session.input(0).type);
    return common;
  }
  std::map<std::string, std::filesystem::path> files = FilesOfSample(session, sample);
  // Keras names its inputs input_1 and up, so those stand for positions only beside an input_0.
  const bool has_positions = files.contains("input_0");
  for (size_t i = 0; i < common.size() && !has_positions; ++i) {
    if (auto named = files.extract(session.input(i).name))
      common[i] = Tensor::Load(named.mapped(), session.input(i).type);
  }
  for (size_t i = 0; i < common.size(); ++i) {
    const MortisePort& port = session.input(i);
    auto file = port.has_default != 0 ? files.end() : files.find(StrCat("input_", i));
    if (file == files.end()) file = files.find(port.name);
    if (file != files.end()) common[i] = Tensor::Load(file->second, port.type);
    if (!common[i] && port.has_default == 0)
      BadUsage("it has neither ", port.name, ".npy nor input_", i, ".npy, nor a .pb or .bin of those names");
  }
  return common;
}

}  // namespace mortise::cli
