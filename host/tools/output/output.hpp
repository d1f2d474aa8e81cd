// Results and complaints, on a terminal and in files: what the command shares with the tools that are linked into it.
#pragma once

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "mortise/mortise.hpp"

namespace mortise::cli {

using Json = nlohmann::ordered_json;

template <class... Parts>
[[noreturn]] void BadUsage(const Parts&... message) {
  throw Error(Code::kInvalidArgument, StrCat(message...));
}

void PrintJson(const Json& json);

// Pads every column but the last. Control characters, which a model's names may hold, are shown as '?'.
void PrintTable(const std::vector<std::vector<std::string>>& rows, const char* indent = "");

// Throws if anything that was printed to standard output has been lost.
void FlushResults();

// Both throw an error that names the path.
void MakeDirectory(const std::filesystem::path& path);
void WriteText(const std::filesystem::path& path, std::string_view text);

std::string QuoteForShell(const std::string& word);
// `mortise` and these words, quoted.
std::string CommandLine(const std::vector<std::string>& words);

// For the text or an attribute of XML or HTML.
std::string EscapeMarkup(std::string_view text);

// As in "float32[1,10]".
std::string TypeText(const Tensor& tensor);
// The values of a small tensor; of a larger one the first few and the range.
std::string Preview(const Tensor& tensor);

}  // namespace mortise::cli
