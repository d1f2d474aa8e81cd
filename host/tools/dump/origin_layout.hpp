// A dumped tensor as its user sees it.
#pragma once

#include <memory>
#include <vector>

#include "registry/registry.hpp"
#include "tools/dump/dump_file.hpp"

namespace mortise::host {

// As it is stored. A type that Mortise lacks gives plain bytes, and an operand that was absent gives no data.
Tensor StoredTensor(const DumpTensor& dumped);

// One way to read a dumped tensor.
struct Reading {
  Tensor tensor;
  int32_t format;  // The one that `tensor` is in.
};

// The tensor in the shape `origin`, by way of a store's TransData. There is one reading if the file gives an origin
// format that fits. Otherwise there is one for each order of axes that fits the shapes and the
// zeros of the padding, unless two have the same elements.
// It stays as it is stored if `origin` is empty or leaves a padded axis open, or its format or type cannot be
// converted. Throws if nothing fits.
std::vector<Reading> ReadInOriginLayout(const std::shared_ptr<const Registry>& registry, const DumpTensor& dumped,
                                        const Shape& origin);

}  // namespace mortise::host
