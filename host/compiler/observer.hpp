// Seeing the values inside a run. The tools implement it, and without an observer no plan has a step for it.
#pragma once

#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace mortise::host {

class Observer;

// Some values that are shown together, once the last of them is made. An input of the model has the type "Data".
struct Probe {
  Observer* observer;
  size_t id;  // The same in every plan, and different for each probe of a compilation.
  std::string name;
  std::string op_type;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  // Where the run has each input and then each output: the value itself, or its float32 twin.
  std::vector<ValueId> sources;

  // The type that the observer is shown for operand `index`, whose source has the type `held`.
  ValueType Shown(const Model& model, size_t index, ValueType held) const {
    const ValueId id = index < inputs.size() ? inputs[index] : outputs[index - inputs.size()];
    if (id != sources[index]) held.data_type = model[id].type.data_type;
    return held;
  }
};

// A probe at concrete shapes: its inputs, then its outputs. Those that are absent or not at hand have no type.
struct ShapedProbe {
  const Probe* probe;
  std::vector<ValueType> types;
};

// An observer's dealings with one plan, which releases it. Runs may overlap.
class PlanObserver {
 public:
  virtual ~PlanObserver() = default;
  // The operands are in ND format and host memory, and are borrowed. `run` counts the session's runs from 0.
  virtual void Observe(uint64_t run, const ShapedProbe& shaped, std::span<const Tensor> operands) = 0;
};

class Observer {
 public:
  struct Interest {
    bool every_task = false;  // Nodes and groups as they are placed, which changes no placement.
    // The user's own nodes. Their values stay visible, even where a store would rather fuse them away.
    bool every_node = false;
    std::set<std::string> names;
    bool inputs = false;  // Whether it looks at inputs too.
    // Whether to see a float16 or bfloat16 value as the float32 that it was computed in, rather than rounded.
    bool unrounded = false;
  };

  virtual ~Observer() = default;
  virtual Interest InterestIn(const Model& model) = 0;
  // The model outlives the result.
  virtual std::shared_ptr<PlanObserver> Load(const Model& model, std::span<const ShapedProbe> probes) = 0;
};

using Observers = std::vector<std::shared_ptr<Observer>>;

}  // namespace mortise::host
