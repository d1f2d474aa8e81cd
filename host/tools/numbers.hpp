// Tensors of any numeric type as doubles, and how two of them differ.
#pragma once

#include <string>
#include <vector>

#include "graph/tensor.hpp"

namespace mortise::host {

// For bool, the integers of whole bytes, and the floats of 16 bits or more.
Tensor TensorOfNumbers(DataType type, Shape shape, const std::vector<double>& numbers);

bool IsApproximate(DataType type);

// The largest magnitude, or 0. It leaves out infinities, and the large numbers that attention masks use in their place.
double LargestMagnitude(const Tensor& tensor);

// NaN is counted, and otherwise left out. With nothing else, the other three are NaN.
struct Summary {
  double min;
  double max;
  double mean;
  size_t nan_count;
};

Summary Summarize(const Tensor& tensor);

// Where the first NaN or infinity is, as in "NaN at [0,2]". Empty if there is none.
std::string FindNonFinite(const Tensor& tensor);

// How far one tensor is from another of as many numbers, whatever their types. A NaN on one side is infinitely far.
struct Deviation {
  double absolute = 0;
  double relative = 0;  // The same over LargestMagnitude(wanted).
  double cosine = 1;

  void TakeWorst(const Deviation& other);
};

Deviation Measure(const Tensor& got, const Tensor& wanted);

// Dense tensors only. Complex numbers give two each.
std::vector<double> DoublesOf(const Tensor& tensor);

// Whether each element of one is the other's, or the next that the type has. For types of 8 bits.
bool AreOneStepApart(const Tensor& a, const Tensor& b);

struct Tolerance {
  double relative = 0;
  double absolute = 0;
};

struct Comparison {
  size_t count = 0;
  size_t mismatches = 0;
  // Empty if there is no mismatch. Otherwise it gives the worst elements, or the two types if those differ.
  std::string description;
};

// Floats match if |got - wanted| <= absolute + relative * |wanted|, or both are NaN. Everything else must be equal.
Comparison Compare(const Tensor& got, const Tensor& wanted, Tolerance tolerance);

}  // namespace mortise::host
