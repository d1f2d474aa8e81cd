// A row of the table of operators in operators.cpp.
#pragma once

#include <initializer_list>
#include <string>

#include "mortise/kernel.hpp"

namespace mortise::aicpu {

// A row implements every version of its operator up to the newest opset of its domain. A later meaning is refused.
struct Domain {
  const char* name;
  int newest_opset;
};
inline constexpr Domain kOnnx{"", 29};
inline constexpr Domain kOnnxMl{"ai.onnx.ml", 5};
inline constexpr Domain kMicrosoft{"com.microsoft", 1};
inline constexpr Domain kMortise{MORTISE_DOMAIN, kAnyVersion};

using KernelFunction = void(const KernelContext& context);
using PrepareFunction = Kernel(const KernelSetup& setup);
using TableFunction = std::string(Node node);
using CheckFunction = Status(Node node);
using PlanFunction = void(StoreSession& session, Node node, const RunningParam& param);

// A row has either a `kernel` or a `prepare`.
struct Row {
  const char* op_type;
  // Does all the work of a launch.
  KernelFunction* kernel = nullptr;
  // Runs once for each loaded task, planned or single-op, and returns the kernel. It is the place to parse attributes
  // and to build tables. Launches on several threads share what the kernel captures, so they may only read it.
  PrepareFunction* prepare = nullptr;
  // For attributes that may be large. It runs once for the node, and `prepare` finds its result in KernelSetup::table.
  TableFunction* table = nullptr;
  Domain domain = kOnnx;
  // The first opset that the kernel implements. Before it, the operator means something else.
  int since = 1;
  // Those that the kernel implements; a node with any other is refused. No list means all that the schema has.
  std::initializer_list<std::string> attributes{};
  // Asked after the test that every input is a tensor, to refuse what the kernel does not implement.
  CheckFunction* check = nullptr;
  // Asks for a workspace or an alias, or marks an input as unread.
  PlanFunction* plan = nullptr;
  // The host does not run a random operator ahead of time, even if all its inputs are constants.
  bool is_random = false;
  // One task serves every length of a decoder's steps. The node's dims are then only capacities, so the kernel takes
  // each size from its context, and what `plan` asks for holds at all of them.
  bool any_lengths = kernel != nullptr;
};

// Each of these declares a function that the operator's own file defines in mortise::aicpu, and gives its address. So
// no header has to list the kernels. A wrong name or wrong parameters are an undefined symbol when aicpu is linked.
// They cannot be used inside an unnamed namespace, where they would declare a function of that namespace.
#define KERNEL(name) AICPU_DECLARE(KernelFunction, name)
#define PREPARE(name) AICPU_DECLARE(PrepareFunction, name)
#define TABLE(name) AICPU_DECLARE(TableFunction, name)
#define CHECK(name) AICPU_DECLARE(CheckFunction, name)
#define PLAN(name) AICPU_DECLARE(PlanFunction, name)
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name to declare.
#define AICPU_DECLARE(Type, name) \
  [] {                            \
    extern Type name;             \
    return &name;                 \
  }()
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace mortise::aicpu
