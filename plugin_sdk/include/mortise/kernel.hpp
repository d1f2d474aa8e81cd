// What a kernel is, and the row that enters it in a KernelStore's table.
#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "mortise/abilities.hpp"
#include "mortise/node.hpp"
#include "mortise/ops_kernel_info_store.hpp"
#include "mortise/services.hpp"

namespace mortise {

namespace detail {

// Where the outputs of a single-op run come from.
class OutputAllocator {
 public:
  virtual ~OutputAllocator() = default;
  virtual MutableValue Allocate(size_t index, Dims dims, size_t byte_size) = 0;
  virtual void SetEmpty(size_t index) = 0;
};

}  // namespace detail

// One launch of a kernel. The same kernel serves planned runs, where the host has placed the outputs, and single-op
// runs (folding, and shapes that depend on data), where asking for an output allocates it.
class KernelContext {
 public:
  KernelContext(Node node, const MortiseLaunch& launch, detail::OutputAllocator* allocator = nullptr)
      : node_(node), launch_(launch), allocator_(allocator) {}

  Node node() const { return node_; }
  size_t input_count() const { return launch_.input_count; }
  size_t output_count() const { return launch_.output_count; }
  Value Input(size_t index) const { return Value(index < input_count() ? launch_.inputs[index] : nullptr); }

  // In the shape that the host inferred. Absent if the model leaves this output out.
  MutableValue Output(size_t index) const {
    if (!HasOutput(index)) return {};
    if (allocator_ == nullptr) return MutableValue(launch_.outputs[index]);
    const Value inferred = node_.Output(index);
    if (!inferred.has_static_shape())
      Fail("the shape of output ", index, " is neither inferred nor given by the kernel");
    return Output(index, inferred.dims());
  }
  // In a shape that the kernel worked out, which must agree with the host's if that is known.
  MutableValue Output(size_t index, Dims dims) const {
    if (!HasOutput(index)) return {};
    const MutableValue planned(launch_.outputs[index]);
    return allocator_ == nullptr && planned.dims() == dims ? planned : AllocateOutput(index, dims);
  }
  // Unlike Output, it needs no shape and allocates nothing. The output must not be absent.
  DataType OutputType(size_t index) const {
    return (allocator_ == nullptr ? Value(launch_.outputs[index]) : node_.Output(index)).type();
  }
  bool HasOutput(size_t index) const { return index < output_count() && launch_.outputs[index] != nullptr; }

  // Copies in a whole output of any kind: dense bytes, or those of PackStrings or PackSequence.
  void SetOutput(size_t index, Dims dims, std::string_view bytes) const {
    if (!HasOutput(index)) return;
    const MutableValue output = allocator_ ? allocator_->Allocate(index, dims, bytes.size()) : Output(index, dims);
    if (output.byte_size() != bytes.size()) {
      Fail("output ", index, " holds ", output.byte_size(), " bytes; the kernel made ", bytes.size());
    }
    std::copy(bytes.begin(), bytes.end(), output.mutable_data<char>());
  }
  void SetEmptyOptional(size_t index) const {
    if (allocator_ == nullptr) Fail("output ", index, " is no optional");
    allocator_->SetEmpty(index);
  }

  Value workspace() const { return Value(launch_.workspace); }
  template <class T = void>
  T* workspace_data() const {
    return workspace() ? MutableValue(launch_.workspace).mutable_data<T>() : nullptr;
  }

  ThreadPool pool() const { return ThreadPool(launch_.context->pool); }
  template <class Body>
  void ParallelFor(size_t count, const Body& body) const {
    pool().ParallelFor(count, body);
  }
  // What Device::CreateStream made, and the id by which its Wait names this launch.
  template <class T = Stream>
  T& stream() const {
    return static_cast<T&>(*static_cast<Stream*>(launch_.context->stream));
  }
  uint64_t launch_id() const { return launch_.id; }
  bool cancelled() const { return *launch_.context->cancelled != 0; }

 private:
  // Out of line, so that a planned launch pays only for comparing the shape.
  [[gnu::noinline]] MutableValue AllocateOutput(size_t index, Dims dims) const {
    const Value inferred = node_.Output(index);
    if (allocator_ == nullptr || (inferred.has_static_shape() && inferred.dims() != dims)) {
      Fail("output ", index, " has shape ", dims, "; the host inferred ", inferred.dims());
    }
    return allocator_->Allocate(index, dims, DenseByteSize(inferred.type(), ElementCount(dims)));
  }

  Node node_;
  const MortiseLaunch& launch_;
  detail::OutputAllocator* allocator_;
};

// Called from several threads at once, so it keeps no state: scratch memory is the workspace.
using Kernel = std::function<void(const KernelContext&)>;

// What a kernel is prepared from, once for each loaded task, whether planned or single-op. A task is for one node at
// one set of shapes. The node outlives the kernel. Its attributes have data, and so do constant inputs of up to
// kLargestSavedConstant bytes; reading any other input's data here is an error. The buffers of the derived constants
// outlive the kernel too, but their Values do not.
struct KernelSetup {
  StoreSession& session;
  Node node;
  const std::vector<Value>& constants;
  // What Op::Table made, aligned to 8 bytes. It outlives the kernel.
  std::string_view table{};
};

// A row of the table: Op("LeakyRelu", CheckFloat32, LeakyRelu).Attributes({"alpha"}).
class Op {
 public:
  using Check = std::function<Status(Node)>;
  using Prepare = std::function<Kernel(const KernelSetup&)>;
  using CompileHook = std::function<void(StoreSession&, Node, const Writer&)>;
  using PlanHook = std::function<void(StoreSession&, Node, const RunningParam&)>;
  using InferHook = std::function<void(Node, const OutputTypes&)>;
  using TableHook = std::function<std::string(Node)>;
  // The group that starts at a node, or nothing. It may hold only nodes that the third argument accepts.
  using Matcher = std::function<std::vector<Node>(const OfferedGraph&, Node, const std::function<bool(Node)>&)>;

  // A plain loop.
  Op(std::string op_type, Check check, Kernel kernel)
      : Op(std::move(op_type), std::move(check),
           Prepare([kernel = std::move(kernel)](const KernelSetup& /*setup*/) { return kernel; })) {}
  // A loop that `prepare` makes once for each loaded task, so that no launch parses attributes or builds tables again.
  // What the loop captures is shared by launches on several threads, which may only read it.
  Op(std::string op_type, Check check, Prepare prepare) : check_(std::move(check)), prepare_(std::move(prepare)) {
    info_.op_type = std::move(op_type);
    info_.foldable = true;
  }
  // The kernel of the groups that the store claims under this type.
  static Op Group(std::string op_type, Prepare prepare) {
    Op op(std::move(op_type), Check(), std::move(prepare));
    op.info_.domain = MORTISE_DOMAIN;
    return op;
  }

  // For a group: has the store claim whatever a Pattern (mortise/pattern.hpp) matches, if that is more than one node.
  // Earlier rows claim first. A node whose operator has a row of its own must pass that row's checks.
  Op& Matching(Matcher pattern) { return Set(matcher_, std::move(pattern)); }

  Op& Domain(std::string domain) { return Set(info_.domain, domain == "ai.onnx" ? "" : std::move(domain)); }
  // Bounds on Node::version, the opset in which a meaning of the operator first appeared.
  Op& Versions(int min, int max = kAnyVersion) { return Set(info_.min_version, min).Set(info_.max_version, max); }
  Op& Cost(int cost) { return Set(info_.cost, cost); }
  Op& NeverFold() { return Set(info_.foldable, false); }
  // Those that the kernel implements. A node with any other is refused.
  Op& Attributes(std::initializer_list<std::string> names) { return Set(attributes_, {names}); }
  Op& AllAttributes() { return Set(all_attributes_, true); }
  // CheckAccuracySupported, CompileOp and CalcOpRunningParam for this operator, and the shape rule of a custom one.
  Op& Accuracy(Check check) { return Set(accuracy_, std::move(check)); }
  Op& Compile(CompileHook hook) { return Set(compile_, std::move(hook)); }
  Op& Plan(PlanHook hook) { return Set(plan_, std::move(hook)); }
  Op& Infer(InferHook hook) { return Set(infer_, std::move(hook)); }
  // Says that the kernel takes its sizes from the KernelContext, so that one task serves all the sizes of the axes for
  // which Value::is_length holds. `check` may refuse some nodes, which then get a task for each shape.
  Op& AnyLengths(Check check = [](Node /*node*/) { return Ok(); }) { return Set(lengths_, std::move(check)); }
  // For an operator whose attributes may be large, such as a forest. The hook turns them into plain bytes, once for a
  // node and not for each of its shapes, so it must not read a shape. Every task of the node gets those bytes as
  // KernelSetup::table, and keeps the data of no attribute larger than kLargestSavedConstant.
  Op& Table(TableHook hook) { return Set(table_, std::move(hook)); }

 private:
  friend class KernelStore;

  template <class T>
  Op& Set(T& field, T value) {
    field = std::move(value);
    return *this;
  }

  OpInfo info_;
  std::vector<std::string> attributes_;
  bool all_attributes_ = false;
  Check check_;
  Check accuracy_;
  Check lengths_;
  Prepare prepare_;
  CompileHook compile_;
  PlanHook plan_;
  InferHook infer_;
  TableHook table_;
  Matcher matcher_;
};

// Accepts a node whose operands are all tensors of these types.
inline Status CheckTypes(Node node, std::initializer_list<DataType> types) {
  for (size_t i = 0; i < node.input_count() + node.output_count(); ++i) {
    const bool is_input = i < node.input_count();
    const size_t index = is_input ? i : i - node.input_count();
    const Value value = is_input ? node.Input(index) : node.Output(index);
    if (!value || (value.is_tensor() && std::find(types.begin(), types.end(), value.type()) != types.end())) continue;
    std::string wanted;
    for (const DataType type : types) wanted += StrCat(wanted.empty() ? "" : " or ", type);
    return Refuse(is_input ? "input " : "output ", index, " is ",
                  value.is_tensor() ? NameOf(value.type()) : "no tensor", "; only ", wanted, " is implemented");
  }
  return Ok();
}

inline Status CheckFloat32(Node node) { return CheckTypes(node, {DataType::kFloat32}); }

}  // namespace mortise
