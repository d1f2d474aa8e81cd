// How far a store may be from the reference. docs/compare.md gives the rules.
#pragma once

#include <optional>
#include <random>
#include <string>

#include "tools/compare/excerpt.hpp"
#include "tools/numbers.hpp"

namespace mortise::host {

// Each overrides the tolerance that follows from the data type and the length of the sums.
struct ChosenTolerance {
  std::optional<double> relative;
  std::optional<double> absolute;

  Tolerance For(const Tensor& wanted, double default_relative, double least_absolute = 0) const;
};

// The largest error that passes, in the terms of Deviation::relative.
double AllowedDeviation(const Tensor& wanted, Tolerance tolerance);

// The type that a store may compute `type` in.
DataType LowestType(DataType type, const std::string& precision);

// The relative error of some nodes that sum so many terms into an element.
double RoundingTolerance(DataType computed_in, double sum_length, size_t node_count);

// The relative error that a node's own attributes permit, whatever the session's precision. It is 0 for most.
double PermittedError(const Node& node);

// Functions that level off are exact to a rounding of their input, however small their result is.
double SaturationTolerance(const Excerpt& excerpt, DataType computed_in);

// The tensor with each element moved by that share of itself, up or down.
Tensor Shaken(const Tensor& tensor, double share, std::minstd_rand& random);

// The tensor with each element moved up or down by one 8-bit step of its block, along the last axis.
Tensor ShakenInBlocks(const Tensor& tensor, size_t block_size, std::minstd_rand& random);

// Of the distances between their elements, leaving out those that are not finite.
double MedianDistance(const Tensor& a, const Tensor& b);

}  // namespace mortise::host
