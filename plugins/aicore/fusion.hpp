// The matchers of the chains that chain.hpp describes.
#pragma once

#include <functional>
#include <vector>

#include "mortise/abilities.hpp"

namespace mortise::aicore {

using Accepts = std::function<bool(Node)>;
// The members of the group that starts at `first`, if there is one.
using MatchFunction = std::vector<Node>(const OfferedGraph& graph, Node first, const Accepts& accepts);

MatchFunction MatchBatchNormChain;
MatchFunction MatchConvChain;
MatchFunction MatchGemmChain;
MatchFunction MatchIntegerGemmChain;
MatchFunction MatchSeparableConv;

}  // namespace mortise::aicore
