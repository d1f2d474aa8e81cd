// The files of a new plugin's project.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace mortise::cli {

struct ProjectRequest {
  std::string name;  // Already known to be a valid name for a store, a file and a CMake target.
  bool is_c = false;
  std::optional<std::filesystem::path> single_op_file;
  size_t entry = 0;
};

// By file name.
using ProjectFiles = std::map<std::string, std::string>;

ProjectFiles MakeProject(const ProjectRequest& request);

// Writes all of them or none, and replaces nothing. A file that already holds the same bytes is no obstacle.
void WriteProject(const ProjectFiles& files, const std::filesystem::path& directory);

}  // namespace mortise::cli
