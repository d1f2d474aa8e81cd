#include "table.hpp"

#include <algorithm>
#include <forward_list>
#include <string_view>

#include "conv/method.hpp"
#include "layout.hpp"
#include "ops/ops.hpp"
#include "simd/microkernel.hpp"

namespace mortise::aicore {
namespace {

// An operator's later versions may mean more than the kernels implement.
constexpr int kNewestOpset = 29;

bool HasOnlyEmptyOutputs(Node node) {
  for (size_t i = 0; i < node.output_count(); ++i) {
    if (node.Output(i) && node.Output(i).size() > 0) return false;
  }
  return true;
}

// What an Operator and a Group both say about making their operations.
struct Maker {
  template <class Entry>
  explicit Maker(const Entry& row)
      : for_shapes(row.make), for_lengths(row.make_for_lengths), reads_caches(row.reads_caches) {}

  Factory* For(Node node) const {
    for (size_t i = 0; i < node.input_count() + node.output_count(); ++i) {
      const Value operand = i < node.input_count() ? node.Input(i) : node.Output(i - node.input_count());
      if (operand && operand.has_lengths()) return for_lengths;
    }
    return for_shapes;
  }

  Factory* for_shapes;
  Factory* for_lengths;
  bool reads_caches;
};

// A node as it would be if its inputs in a cache's format arrived as ND.
class WithoutCacheFormats {
 public:
  explicit WithoutCacheFormats(Node node) : node_(node.abi()) {
    for (size_t i = 0; i < node.input_count(); ++i) {
      if (!node.Input(i) || !IsCacheFormat(node.Input(i).format())) continue;
      if (inputs_.empty()) inputs_.assign(node_.inputs, node_.inputs + node_.input_count);
      node_.inputs = inputs_.data();
      inputs_[i] = &converted_.emplace_front(node.Input(i).abi());
      converted_.front().format = kNd;
    }
  }
  WithoutCacheFormats(const WithoutCacheFormats&) = delete;
  WithoutCacheFormats& operator=(const WithoutCacheFormats&) = delete;

  Node node() const { return Node(&node_); }

 private:
  MortiseNode node_;
  std::vector<const MortiseValue*> inputs_;
  std::forward_list<MortiseValue> converted_;
};

void PlanNode(Factory* make, Settings settings, Node node, const RunningParam& param) {
  if (HasOnlyEmptyOutputs(node)) {
    // The node computes nothing, so its inputs need no conversion, and its empty output is valid in any format.
    for (size_t i = 0; i < node.input_count(); ++i) {
      if (node.Input(i)) param.input(i).unread = 1;
    }
    param.output(0).format = static_cast<int32_t>(node.IntAttr("dst_format", kNd));
    return;
  }
  for (const Node member : node.Members()) {
    if (!member.Output(0) || member.Output(0).has_static_shape()) continue;
    ThrowIfFailed(Refuse("the shape of its ", member.op_type(), " is known only when it runs"));
  }
  // A saved model may be planned by another session than the one that packed its weights.
  if (!node.compiled().empty()) settings.encoding = ByteReader(node.compiled()).Get<Encoding>();
  // A loaded task cannot see the weights, so what compiling did not decide is decided here and saved with it.
  if (make == MakeConv && settings.winograd && MustAvoidWinograd(node)) settings.winograd = 0;
  param.Write(AsBytes(Span(&settings, 1)));
  make(node, settings)->Plan(param);
}

Op::Prepare Loader(Maker maker) {
  return [maker](const KernelSetup& setup) -> Kernel {
    if (HasOnlyEmptyOutputs(setup.node)) return [](const KernelContext& /*context*/) {};
    Factory* const make = maker.For(setup.node);
    const std::shared_ptr<Operation> operation = make(setup.node, ByteReader(setup.node.planned()).Get<Settings>());
    operation->Load(setup.constants);
    if (Kernel small = operation->AsSmallKernel()) return small;
    return [operation](const KernelContext& context) { operation->Run(context); };
  };
}

Op WithHooks(Op op, Maker maker, Compile* compile) {
  op.NeverFold().Plan([maker](StoreSession& session, Node node, const RunningParam& param) {
    const Settings& settings = static_cast<Session&>(session).settings;
    PlanNode(maker.For(node), settings, maker.reads_caches ? node : WithoutCacheFormats(node).node(), param);
  });
  if (maker.for_lengths != nullptr) op.AnyLengths();
  // Every row has this hook, since it also keeps a row out of single-op runs, which know only ND.
  op.Compile([compile](StoreSession& session, Node node, const Writer& writer) {
    if (compile == nullptr) return;
    const Settings& settings = static_cast<Session&>(session).settings;
    writer.Write(AsBytes(Span(&settings.encoding, 1)));
    compile(node, settings, writer);
  });
  return op;
}

Encoding ChooseEncoding(DataType lowest_precision) {
  const bool lowers = lowest_precision == DataType::kBFloat16 && IsAvailable(Encoding::kBFloat16);
  return lowers ? Encoding::kBFloat16 : Encoding::kFloat32;
}

}  // namespace

const Table& Table::Get() {
  static const Table table = [] {
    Table all;
    for (const Registration* rows = Registration::first; rows != nullptr; rows = rows->next_) rows->enter_(all);
    std::ranges::sort(all.claimants_, {}, [](const Claimant& claimant) {
      return std::pair(claimant.turn, std::string_view(claimant.type));
    });
    return all;
  }();
  return table;
}

void Table::Add(const Operator& row) {
  const Op::Check check = [checks_types = row.checks_types, own = row.check](Node node) {
    if (Status status = checks_types ? Ok() : CheckFloat32(node); !status.ok()) return status;
    return own != nullptr ? own(node) : Ok();
  };
  Op op(row.type, check, Loader(Maker(row)));
  op.Domain(row.domain).Versions(row.since, kNewestOpset).Attributes(row.attributes);
  ops_.push_back(WithHooks(std::move(op), Maker(row), row.compile));
}

void Table::AddGroup(const Group& group) {
  ops_.push_back(WithHooks(Op::Group(group.type, Loader(Maker(group))), Maker(group), group.compile));
  if (group.matcher) claimants_.push_back({group.type, group.matcher, group.turn, group.only_in});
}

Session::Session(const Options& options, bool winograd)
    : StoreSession(options),
      settings{static_cast<uint32_t>(thread_count()), winograd, ChooseEncoding(lowest_precision())} {}

}  // namespace mortise::aicore
