// The kernel function of a support vector machine, between a row of features and each of its vectors.
#pragma once

#include <cmath>
#include <vector>

#include "common/attributes.hpp"
#include "ml/scores.hpp"

namespace mortise::aicpu {

template <class T>
class SupportVectors {
 public:
  // A machine without support vectors is linear: it has `linear_count` rows of coefficients in their place.
  static void Write(Node node, int64_t vector_count, int64_t linear_count, TableWriter& table) {
    const char* name = vector_count > 0 ? "support_vectors" : "coefficients";
    const int64_t count = vector_count > 0 ? vector_count : linear_count;
    const Span<const float> given = node.FloatsAttr(name);
    if (given.empty() || given.size() % count != 0) {
      Invalid("attribute '", name, "' has ", given.size(), " values; wanted ", count, " rows of equal length");
    }
    const size_t width = given.size() / count;
    std::vector<T> by_feature(given.size());
    for (size_t i = 0; i < given.size(); ++i) by_feature[i % width * count + i / width] = given[i];
    std::vector<T> parameters = NumbersOf<T>(node.Attr("kernel_params"));
    if (parameters.empty()) parameters.resize(3);
    ExpectLength("kernel_params", parameters.size(), 3);
    const auto kind = Choice<Kind>(node, "kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});

    table.Put(vector_count > 0 ? kind : Kind::kLinear);
    table.Put(Parameters{parameters[0], parameters[1], parameters[2]});
    table.Put(count);
    table.PutArray<T>(by_feature);
  }

  explicit SupportVectors(TableReader& table)
      : kind_(table.Get<Kind>()),
        parameters_(table.Get<Parameters>()),
        count_(table.Get<int64_t>()),
        by_feature_(table.GetArray<T>()) {}

  int64_t count() const { return count_; }
  int64_t width() const { return std::ssize(by_feature_) / count_; }

  // Writes one value for each vector.
  void Compare(Span<const T> row, Span<T> results) const {
    std::ranges::fill(results, T{0});
    for (size_t feature = 0; feature < row.size(); ++feature) {
      const T x = row[feature];
      const T* values = by_feature_.data() + feature * count_;
      // Distances come from differences. Expanding the square would lose those of close points, which matter most.
      if (kind_ == Kind::kRbf) {
        for (size_t i = 0; i < results.size(); ++i) results[i] += (x - values[i]) * (x - values[i]);
      } else {
        for (size_t i = 0; i < results.size(); ++i) results[i] += x * values[i];
      }
    }
    const auto [gamma, offset, degree] = parameters_;
    for (T& result : results) {
      if (kind_ == Kind::kPolynomial) result = std::pow(gamma * result + offset, degree);
      if (kind_ == Kind::kRbf) result = std::exp(-gamma * result);
      if (kind_ == Kind::kSigmoid) result = std::tanh(gamma * result + offset);
    }
  }

 private:
  enum class Kind : uint8_t { kLinear, kPolynomial, kRbf, kSigmoid };
  struct Parameters {
    T gamma;
    T offset;
    T degree;
  };

  Kind kind_;
  Parameters parameters_;
  int64_t count_;
  Span<const T> by_feature_;  // As [features, vectors], so that a loop over the vectors is vectorised.
};

}  // namespace mortise::aicpu
