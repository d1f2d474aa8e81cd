#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "tools/compare/judge.hpp"

namespace mortise::host {

// MortiseCompareOptions says what these mean.
struct CompareOptions {
  std::string store;
  std::string reference;
  ChosenTolerance tolerance;
  size_t top_k;
  std::filesystem::path failure_directory;
  std::filesystem::path against;
  uint64_t seed;
};

// Gathers findings over some sets of inputs. The session that it is made from must outlive it.
class Comparer {
 public:
  virtual ~Comparer() = default;
  // Inputs that have no data are made up, or taken from the dumps.
  virtual void Add(std::vector<Tensor> inputs) = 0;
  virtual Json Report() const = 0;
};

std::unique_ptr<Comparer> CompareWithStore(Session& session, CompareOptions options);
std::unique_ptr<Comparer> CompareWithDumps(Session& session, CompareOptions options);

// JSON has no infinity, so an error that large is the largest number.
inline Json DeviationJson(const Deviation& deviation) {
  const auto finite = [](double error) { return std::min(error, std::numeric_limits<double>::max()); };
  return {{"max_abs_error", finite(deviation.absolute)},
          {"max_rel_error", finite(deviation.relative)},
          {"cosine", deviation.cosine}};
}

}  // namespace mortise::host
