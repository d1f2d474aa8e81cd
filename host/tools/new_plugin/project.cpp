#include "tools/new_plugin/project.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "tools/new_plugin/operator_code.hpp"
#include "tools/output/output.hpp"

namespace mortise::cli {
namespace {

namespace fs = std::filesystem;

fs::path LibraryDirectory() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<void*>(&MortiseVersion), &library) == 0) Fail("cannot tell where libmortise is");
  return fs::canonical(library.dli_fname).parent_path();
}

// Both lie at these places in a build tree as in an installation.
fs::path PackageDirectory() { return LibraryDirectory() / "cmake" / "Mortise"; }
fs::path ManualDirectory() { return (LibraryDirectory() / MORTISE_LIB_TO_MANUAL).lexically_normal(); }

std::string PythonPackageOf(std::string name) {
  std::ranges::replace(name, '-', '_');
  return "mortise_" + name + "_plugin";
}

std::string FileContent(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

SingleOpBuildParam ReadEntry(const fs::path& path, size_t index) {
  std::vector<SingleOpBuildParam> entries;
  std::vector<std::string> warnings;
  ThrowIfFailed(SingleOpParser::ParseSingleOpList(path, entries, &warnings, MORTISE_SINGLE_OP_ALL_ATTRS));
  for (const std::string& warning : warnings) std::cerr << "mortise: warning: " << warning << '\n';
  if (index >= entries.size()) {
    BadUsage(path.native(), " has no entry ", index, "; it has ", entries.size());
  }
  if (entries[index].outputs.empty()) {
    BadUsage(path.native(), ": entry ", index, " has no output to compute");
  }
  return entries[index];
}

}  // namespace

ProjectFiles MakeProject(const ProjectRequest& request) {
  const std::string suffix = request.is_c ? ".c" : ".cpp";
  const std::string kind = request.single_op_file ? "operator" : "relu";
  Fields fields{{"NAME", request.name},
                {"LANGUAGE", request.is_c ? "C" : "CXX"},
                {"SOURCE", "store" + suffix},
                {"PYTHON_PACKAGE", PythonPackageOf(request.name)},
                {"MANUAL_DIR", ManualDirectory().native()},
                {"PACKAGE_DIR", EscapeForCMake(PackageDirectory().native())}};
  ProjectFiles files{{"CMakeLists.txt", Fill(TemplateText("CMakeLists.txt.in"), fields)},
                     {"pyproject.toml", Fill(TemplateText("pyproject.toml.in"), fields)}};
  if (request.is_c) files["kernel_table.h"] = TemplateText("kernel_table.h");
  if (request.single_op_file) {
    const SingleOpBuildParam entry = ReadEntry(*request.single_op_file, request.entry);
    fields.merge((request.is_c ? COperatorCode : CppOperatorCode)(SignatureOf(entry)));
    fields.insert({{"OP", EscapeForC(entry.op)}, {"ENTRY", StrCat(request.entry)}});
    files["CMakeLists.txt"] += Fill(TemplateText("operator_test.cmake"), fields);
    files["op.json"] = FileContent(*request.single_op_file);
    if (request.is_c) files["float16.h"] = TemplateText("float16.h");
  }
  files["store" + suffix] = Fill(TemplateText(kind + suffix), fields);
  files["README.md"] = Fill(TemplateText(kind + ".md"), fields);
  return files;
}

void WriteProject(const ProjectFiles& files, const fs::path& directory) {
  std::error_code error;
  fs::create_directories(directory, error);
  if (error) {
    BadUsage("cannot make the folder '", directory.native(), "': ", error.message());
  }
  ProjectFiles missing;
  for (const auto& [name, content] : files) {
    const fs::path path = directory / name;
    if (!fs::exists(fs::symlink_status(path))) {
      missing.emplace(name, content);
    } else if (!fs::is_regular_file(path) || FileContent(path) != content) {
      BadUsage(path.native(), " exists, so nothing was written; move it, or give another --dir");
    }
  }
  std::vector<fs::path> created;
  try {
    for (const auto& [name, content] : missing) {
      WriteText(directory / name, content);
      created.push_back(directory / name);
    }
  } catch (const Error&) {
    for (const fs::path& path : created) fs::remove(path, error);
    throw;
  }
}

}  // namespace mortise::cli
