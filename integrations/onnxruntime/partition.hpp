#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <vector>

#include "log.hpp"
#include "part.hpp"
#include "values.hpp"

namespace mortise::ort {

// Runs one fused node. Many threads may at once.
class Partition : public OrtNodeComputeInfo {
 public:
  using Opener = std::function<Session(const Part&)>;

  // It compiles only when ONNX Runtime makes the node's kernel. By then that has freed its own copy of the weights, and
  // the node has not become part of a larger one.
  Partition(Part part, Ort::ConstNode fused, Opener open, const Log& log);

  const Fragment& fragment() const { return part_.fragment; }

 private:
  // Memory that the program has bound as both an input and an output, as it does a decoder's cache.
  struct SharedBuffer {
    const void* address = nullptr;
    Shape shape;
  };

  void Open();
  void Run(Ort::KernelContext context);
  const Session& SessionFor(const std::vector<TensorView>& inputs);
  std::vector<Tensor> OutputsInPlace(Ort::KernelContext context, const std::vector<TensorView>& inputs);
  // The memory of an output, for the run to write to, or null if an input lies there.
  void* OfferOutput(Ort::UnownedValue target, size_t output, const std::vector<TensorView>& inputs);

  Part part_;
  Opener open_;
  const Log& log_;
  std::vector<size_t> input_positions_;  // Of the part's among the fused node's.
  std::vector<size_t> output_positions_;
  std::optional<Session> session_;

  std::mutex mutex_;  // Guards all that follows.
  // By the ranks of the inputs, for those that are not as ONNX Runtime declared them.
  std::map<std::vector<size_t>, Session> open_sessions_;
  std::map<size_t, SharedBuffer> shared_caches_;  // By output, as earlier runs found them.
};

}  // namespace mortise::ort
