// What a shared library's file says about it. These read only 64-bit ELF, and never past the end.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace mortise::host {

// True if it starts as a library does, and ends before its headers say. The loader would die of SIGBUS on it.
bool IsCutShort(std::string_view file);

struct Dependencies {
  std::vector<std::string> needed;
  // Folders with colons between them. A RUNPATH serves this library alone, and an RPATH also those that it needs.
  std::string rpath;
  std::optional<std::string> runpath;
};

// Empty for anything that is no sound library, of which the loader will say more.
Dependencies DependenciesOf(std::string_view file);

// Those that it exports. Throws if it is no sound library.
std::vector<std::string> DefinedSymbolsOf(std::string_view file);

// GCC binds the statics of inline functions and templates as unique, which makes the loader share them between all
// libraries, and so between two versions of one. This binds them as weak, as Clang and -fno-gnu-unique do.
void WeakenUniqueSymbols(std::span<char> file);

}  // namespace mortise::host
