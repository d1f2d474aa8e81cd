// Where plugins are looked for.
#pragma once

#include <filesystem>
#include <set>
#include <vector>

namespace mortise::host {

// Absolute paths, in order: those given, which must exist, then MORTISE_PLUGIN_PATH, then the folder that ships.
std::vector<std::filesystem::path> SearchPath(const std::vector<std::filesystem::path>& given, bool reads_environment,
                                              bool has_shipped_stores);

// The same folders with their links followed as they are now, each once.
std::vector<std::filesystem::path> ResolveFolders(const std::vector<std::filesystem::path>& folders);

// In name order, so that the same one of two duplicates wins everywhere.
std::set<std::filesystem::path> LibrariesIn(const std::filesystem::path& folder, std::error_code& error);

// Whether it was built with this library. A vendor's may lie in the same folder.
bool IsShipped(const std::filesystem::path& library);

}  // namespace mortise::host
