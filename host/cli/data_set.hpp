// A folder of inputs: a folder in it for each sample or, for a model with one input, a file.
#pragma once

#include <filesystem>
#include <vector>

#include "mortise/mortise.hpp"

namespace mortise::cli {

// In name order.
std::vector<std::filesystem::path> ListSamples(const Session& session, const std::filesystem::path& folder);

// The session, or if samples have files for inputs that have defaults, one that takes those too.
Session FeedingDefaultsOf(const Session& session, const std::filesystem::path& folder);

// A sample's folder has NAME or input_POSITION for each input, as .npy, .pb or .bin. `common` supplies the rest.
std::vector<Tensor> LoadSample(const Session& session, const std::filesystem::path& sample, std::vector<Tensor> common);

}  // namespace mortise::cli
