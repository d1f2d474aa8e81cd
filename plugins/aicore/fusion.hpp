// The groups that aicore claims.
#pragma once

#include <functional>

#include "mortise/abilities.hpp"

namespace mortise::aicore {

inline constexpr const char* kAttention = "Attention";
inline constexpr const char* kSeparableConv = "SeparableConv";
// Chains, named after their heads; see chain.hpp. Compiled files and reports hold these strings, so those of the GEMM
// groups keep the word "Product".
inline constexpr const char* kFusedBatchNorm = "FusedBatchNorm";
inline constexpr const char* kFusedBinary = "FusedBinary";
inline constexpr const char* kFusedConv = "FusedConv";
inline constexpr const char* kFusedGemm = "FusedProduct";
inline constexpr const char* kFusedIntegerGemm = "FusedIntegerProduct";

// `supports` says whether the store would take a node alone.
void ClaimFusions(OfferedGraph& graph, const std::function<bool(Node)>& supports);

}  // namespace mortise::aicore
