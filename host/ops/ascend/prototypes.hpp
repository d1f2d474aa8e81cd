// The Ascend operators that need no store of their own.
#pragma once

#include <span>
#include <string_view>

#include "ops/ascend/call.hpp"

namespace mortise::host::ascend {

// What an operator does with the zeros that pad a blocked tensor, if nothing says where the data ends.
enum class Padding {
  kMixed,        // They would get into the result's data, as in a mean or a concatenation.
  kMapped,       // It works on each element alone, so they give only padding.
  kKeptZero,     // The same, and of one input, whose zeros stay zeros.
  kOfMatrices,   // It multiplies matrices. FRACTAL_NZ's zeros add nothing to the sums.
  kOfImages,     // It slides a window. NC1HWC0 pads only the channels, which the window does not move along.
  kOfChannels,   // It works on each channel alone, so NC1HWC0's padded channels give only padding.
  kOfBiasedAxis  // Its bias has the true length of one axis, and the others are left alone.
};

struct Prototype {
  std::string_view op;
  // Names with spaces between them. "bias?" is optional, and "x*" is one or more.
  std::string_view inputs;
  std::string_view outputs;
  Decomposition* decompose;
  // Each is "name:type=default", with the type as in a file, or "any". One with no default is required, except that N
  // is the number of variadic inputs. The items of a list have commas between them.
  std::string_view attributes;
  Padding padding = Padding::kMixed;
  // Chooses among rows with the same name. An entry that no row applies to is a store's own operator.
  bool (*applies)(const SingleOpBuildParam& entry) = nullptr;
};

struct AttributeSpec {
  std::string_view name;
  std::optional<AttrType> type;  // Absent if any will do.
  std::optional<SingleOpAttr> fallback;
};

std::vector<AttributeSpec> AttributesOf(const Prototype& prototype);

std::span<const Prototype> Prototypes();

// Null for an operator that only a store can run.
const Prototype* FindPrototype(const SingleOpBuildParam& entry);

// For an entry that has a prototype: the position of an input port, or SIZE_MAX if there is none of that name.
size_t InputIndex(const SingleOpBuildParam& entry, std::string_view port);
// The same for the image of a convolution or a pool.
size_t ImageIndex(const SingleOpBuildParam& entry);

}  // namespace mortise::host::ascend
