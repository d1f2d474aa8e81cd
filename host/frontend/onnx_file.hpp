#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "frontend/onnx_edits.hpp"
#include "graph/graph.hpp"
#include "graph/onnx/external_data.hpp"

namespace mortise::host {

// Returns the same model each time, or throws. One thread at a time may call it.
using ModelLoader = std::function<Model()>;

// The loader holds the file, and those of external data from the file's folder. It does not open them by name again,
// and does not keep their contents in memory.
ModelLoader OpenOnnxFile(const std::filesystem::path& path, const OnnxEdits& edits = {});

// The same for a model in memory, all of whose external data is in one file. The path is empty if it has none.
ModelLoader OpenOnnxBytes(std::string_view bytes, const std::filesystem::path& data, DataAccess access,
                          const OnnxEdits& edits);

// Copies of a model share its weights.
ModelLoader KeepInMemory(Model model);

Model LoadOnnxBytes(std::string_view bytes, const OnnxEdits& edits = {});

}  // namespace mortise::host
