// The option "state": which outputs of a model become which of its inputs in the next run.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/model_io.hpp"

namespace mortise::host {

// Positions among all of the model's inputs and outputs.
struct StatePair {
  size_t input;
  size_t output;
};
// In the order of their inputs. A session shares them with its states.
using StatePairs = std::shared_ptr<const std::vector<StatePair>>;

// Each entry is "IN=OUT", where a * in both stands for the same text. Throws unless it names pairs that can be carried.
std::vector<StatePair> FindStatePairs(std::span<const std::string> entries, const Model& model);

// What is left for the caller to give and to get.
ModelDesc WithoutState(ModelDesc desc, std::span<const StatePair> pairs);
// The positions of those among `count` inputs or outputs.
std::vector<size_t> PositionsWithoutState(size_t count, std::span<const StatePair> pairs, size_t StatePair::* side);

// Zeros, for the first run. An open dimension is the output's, if that is fixed; or that of its name in `inputs`, which
// has null for every state; or 0 if the output names it otherwise, since it then grows; or else the batch.
Tensor InitialState(const ModelDesc& desc, StatePair pair, std::span<const Tensor* const> inputs);

}  // namespace mortise::host
