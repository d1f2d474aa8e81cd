// The most that Mortise takes. Each is far above real use, so that only a damaged or hostile file meets one.
// docs/limits.md states them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace mortise::host {

// Of one tensor, whether it is stored, computed or only declared.
inline constexpr uint64_t kMaxTensorBytes = uint64_t{128} << 30;
inline constexpr int kMaxRank = 64;

// Protobuf reads no more. It bounds an ONNX model without its external data, and a .pb tensor.
inline constexpr uint64_t kMaxMessageBytes = (uint64_t{2} << 30) - 1;
inline constexpr uint64_t kMaxJsonBytes = uint64_t{64} << 20;
// Of .npy, .bin and dump files.
inline constexpr uint64_t kMaxDataFileBytes = kMaxTensorBytes;

// With those of subgraphs, and a function's once for each call.
inline constexpr size_t kMaxNodes = 1'000'000;
// Of subgraphs and function calls together, and of JSON. Protobuf, and so every exporter, stops just above it.
inline constexpr int kMaxNesting = 30;
inline constexpr size_t kMaxGears = 100;

// These refuse nothing: what was used least recently is forgotten, and made again if it is needed.
inline constexpr size_t kMaxPlansPerSegment = 64;
inline constexpr size_t kMaxShapesPerNode = 32;
inline constexpr size_t kMaxSelections = 16;  // Of outputs, each with plans of its own.

}  // namespace mortise::host
