// A store made from a table of kernels. It implements all thirteen methods; override any that you need to.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mortise/kernel.hpp"
#include "mortise/ops_kernel_info_store.hpp"
#include "mortise/saved_node.hpp"
#include "mortise/single_op_tasks.hpp"

namespace mortise {

class KernelStore : public OpsKernelInfoStore, public Inference, public LaunchLengths {
 public:
  // An operator may have several rows, for different versions. `cost` is added to that of each row.
  KernelStore(StoreDescription description, std::vector<Op> ops, int cost = 0)
      : OpsKernelInfoStore(std::move(description)) {
    for (Op& op : ops) {
      op.info_.cost += cost;
      std::string op_type = op.info_.op_type;
      const Op& row = ops_.emplace(std::move(op_type), std::move(op))->second;
      if (row.matcher_) patterns_.rows.push_back(&row);
    }
  }

  Status Initialize(const Options& options) override {
    for (const auto& [key, value] : options) {
      if (key == MORTISE_OPTION_DEVICE_ID && device() != nullptr) continue;
      return {Code::kInvalidArgument, StrCat("it has no option '", key, "'")};
    }
    return Ok();
  }
  Status Finalize() override { return Ok(); }
  // A store that overrides this and uses Op::Table must call it too.
  Status DestroySession(StoreSession& session) override {
    const std::scoped_lock lock(tables_mutex_);
    tables_.erase(&session);
    return Ok();
  }

  void GetAllOpsKernelInfo(std::vector<OpInfo>& infos) const override {
    // A store fuses in the turn of its lowest cost, which declaring a group must not change.
    std::optional<int> lowest_cost;
    for (const auto& [op_type, op] : ops_) {
      if (op.check_) lowest_cost = std::min(op.info_.cost, lowest_cost.value_or(op.info_.cost));
    }
    for (const auto& [op_type, op] : ops_) {
      OpInfo& info = infos.emplace_back(op.info_);
      const bool is_group = !op.check_;
      if (is_group) info.cost = lowest_cost.value_or(info.cost);
    }
  }

  Status CheckSupported(StoreSession& /*session*/, Node node) const override {
    const Op& op = Find(node);
    for (const MortiseAttribute* attribute : node.attributes()) {
      if (op.all_attributes_ || std::count(op.attributes_.begin(), op.attributes_.end(), attribute->name) > 0) continue;
      return Refuse("attribute '", attribute->name, "' is not implemented");
    }
    for (size_t i = 0; i < node.input_count() + node.output_count(); ++i) {
      const Value value = i < node.input_count() ? node.Input(i) : node.Output(i - node.input_count());
      if (!value || BitsOf(value.type()) > 0 || value.type() == DataType::kString || IsMap(value.type())) continue;
      return Refuse("data type ", static_cast<int32_t>(value.type()), " is newer than the SDK that built this store");
    }
    return op.check_ ? op.check_(node) : Ok();
  }

  Status CheckAccuracySupported(StoreSession& /*session*/, Node node) const override {
    const Op& op = Find(node);
    return op.accuracy_ ? op.accuracy_(node) : Ok();
  }

  Status CompileOp(StoreSession& session, const std::vector<Node>& nodes, const std::vector<Writer>& writers) override {
    for (size_t i = 0; i < nodes.size(); ++i) {
      const Op& op = Find(nodes[i]);
      if (op.table_) CompileTable(session, op, nodes[i], writers[i]);
      if (op.compile_) op.compile_(session, nodes[i], writers[i]);
    }
    return Ok();
  }

  Status CalcOpRunningParam(StoreSession& session, Node node, const RunningParam& param) override {
    const Op& op = Find(node);
    if (op.plan_) op.plan_(session, node, param);
    return Ok();
  }

  Status GenerateTask(StoreSession& /*session*/, Node node, const Writer& writer) override {
    // A compiled file may be older than the operator's table, and then its node has none. See CompileTable.
    const Op& op = Find(node);
    const bool has_table = op.table_ && (op.compile_ || !node.compiled().empty());
    ByteWriter task;
    task.Put(has_table ? TaskKind::kPlannedWithTable : TaskKind::kPlanned);
    SaveNode(node, task, !has_table);
    writer.Write(task.bytes());
    return Ok();
  }

  Status GenSingleOpRunTask(StoreSession& session, Node node, const Writer& writer) override {
    const Op& op = Find(node);
    if (op.compile_) return Refuse("the kernel needs CompileOp, so it runs only in a plan");
    MortiseNode planned_node = node.abi();
    std::optional<detail::SingleOpPlan> plan;
    if (op.plan_ && HasStaticOutputs(node)) {
      plan.emplace(session, node, op.plan_);
      planned_node.planned = plan->planned.data();
      planned_node.planned_size = plan->planned.size();
    }
    ByteWriter task;
    task.Put(op.table_ ? TaskKind::kSingleOpWithTable : TaskKind::kSingleOp);
    SaveNode(Node(&planned_node), task, !op.table_);
    if (op.table_) task.PutBytes(KeepTable(session, op, node));
    task.Put<uint64_t>(plan ? plan->workspace_size : 0);
    writer.Write(task.bytes());
    return Ok();
  }

  Status GenMemCopyTask(StoreSession& /*session*/, uint64_t /*count*/, const Writer& writer) override {
    ByteWriter task;
    task.Put(TaskKind::kCopy);
    writer.Write(task.bytes());
    return Ok();
  }

  Status LoadTask(StoreSession& session, std::string_view bytes, const std::vector<Value>& constants,
                  Task& task) override {
    ByteReader reader(bytes);
    const auto kind = reader.Get<TaskKind>();
    if (kind > TaskKind::kSingleOpWithTable) return Refuse("the task was written by a later SDK than built this store");
    if (kind == TaskKind::kCopy) {
      task = MemCopyTask(services());
      return Ok();
    }
    auto saved = std::make_shared<const SavedNode>(reader);
    const Node node = saved->node();
    const Op& op = Find(node);
    const Op::Prepare& prepare = op.prepare_;
    Kernel kernel;
    if (kind == TaskKind::kPlannedWithTable) {
      if (constants.empty()) Fail("the task has no table");
      kernel = prepare({session, node, {constants.begin() + 1, constants.end()}, constants[0].bytes()});
    } else if (kind == TaskKind::kSingleOpWithTable) {
      kernel = prepare({session, node, constants, KeptTable(session, reader.GetBytes())});
    } else if (op.table_) {
      // The task is from before the operator had a table, and so has all its attributes.
      const auto table = std::make_shared<const std::string>(op.table_(node));
      kernel = [table, run = prepare({session, node, constants, *table})](const KernelContext& context) {
        run(context);
      };
    } else {
      kernel = prepare({session, node, constants});
    }
    if (kind == TaskKind::kPlanned || kind == TaskKind::kPlannedWithTable) {
      task = [saved, node, kernel = std::move(kernel)](const MortiseLaunch& launch) {
        kernel(KernelContext(node, launch));
      };
    } else {
      task = SingleOpTask(services(), saved, std::move(kernel), reader.Get<uint64_t>());
    }
    return Ok();
  }

  Inference* inference() override { return this; }
  Status Infer(StoreSession& /*session*/, Node node, const OutputTypes& outputs) override {
    const Op& op = Find(node);
    if (!op.infer_) return Refuse("the operator has no shape rule");
    op.infer_(node, outputs);
    return Ok();
  }

  LaunchLengths* launch_lengths() override {
    const auto takes_lengths = [](const auto& row) { return static_cast<bool>(row.second.lengths_); };
    return std::any_of(ops_.begin(), ops_.end(), takes_lengths) ? this : nullptr;
  }
  Status CheckLengths(StoreSession& /*session*/, Node node) override {
    const Op& op = Find(node);
    return op.lengths_ ? op.lengths_(node) : Refuse("its kernel is made for one shape");
  }

 protected:
  // Whether a group may have this node: its operator has no row, or the node passes the row's checks.
  bool MayFuse(StoreSession& session, Node node) const {
    const auto [first, end] = ops_.equal_range(node.op_type());
    if (std::none_of(first, end, [&](const auto& row) { return row.second.info_.domain == node.domain(); }))
      return true;
    try {
      const bool may_be_inexact = session.lowest_precision() != DataType::kFloat32;
      return CheckSupported(session, node).ok() && (may_be_inexact || CheckAccuracySupported(session, node).ok());
    } catch (const Error& error) {
      if (error.code() != Code::kUnsupported) throw;
      return false;
    }
  }

 private:
  // Compiled files hold these tasks, so a change to the layout of one needs a new kind.
  enum class TaskKind : uint8_t { kPlanned, kSingleOp, kCopy, kPlannedWithTable, kSingleOpWithTable };

  Fusion* patterns() final { return patterns_.rows.empty() ? nullptr : &patterns_; }

  // Claims for the rows that have patterns.
  struct Patterns final : Fusion {
    explicit Patterns(KernelStore& owner) : store(owner) {}

    Status ClaimGroups(StoreSession& session, OfferedGraph& graph) override {
      std::vector<std::optional<bool>> answers(graph.nodes().size());
      const std::function<bool(Node)> accepts = [&](Node node) {
        std::optional<bool>& answer = answers[graph.PositionOf(node)];
        if (!answer) answer = store.MayFuse(session, node);
        return *answer;
      };
      for (const Op* row : rows) {
        for (const Node first : graph.nodes()) {
          const std::vector<Node> members = row->matcher_(graph, first, accepts);
          if (members.size() > 1) graph.Claim(row->info_.op_type, members);
        }
      }
      return Ok();
    }

    KernelStore& store;
    std::vector<const Op*> rows;
  };

  // By the identity of their nodes.
  using Tables = std::map<std::string, std::string, std::less<>>;

  // A planned task gets its table as its first derived constant. A node that makes strings, sequences or maps is never
  // planned, and its table is made now only so that bad attributes are found before the first run.
  void CompileTable(StoreSession& session, const Op& op, Node node, const Writer& writer) {
    std::string key = "table of";
    bool can_be_planned = true;
    for (size_t i = 0; i < node.output_count(); ++i) {
      const Value output = node.Output(i);
      if (!output) continue;
      key += StrCat(" ", output.id());
      can_be_planned = can_be_planned && output.is_tensor() && BitsOf(output.type()) > 0;
    }
    // Any bytes tell GenerateTask that this was done. An operator that has bytes of its own is taken to have its table.
    if (!op.compile_) writer.Write("table");
    try {
      if (!can_be_planned) return void(KeepTable(session, op, node));
      const std::string table = op.table_(node);
      writer.RequestConstant(key, table.size(),
                             [&](void* fill) { table.copy(static_cast<char*>(fill), table.size()); });
    } catch (const Error& error) {
      // CompileOp is about many nodes, so the host cannot tell which is at fault.
      throw Error(error.code(), StrCat("node '", node.name(), "' (", node.op_type(), "): ", error.what()));
    }
  }

  // A single-op task has no derived constants, so its table stays here until the session ends. Returns its key.
  std::string KeepTable(StoreSession& session, const Op& op, Node node) {
    Tables& tables = TablesOf(session);
    std::string key = detail::IdentityOf(node);
    if (tables.count(key) == 0) tables.emplace(key, op.table_(node));
    return key;
  }
  std::string_view KeptTable(StoreSession& session, std::string_view key) {
    const Tables& tables = TablesOf(session);
    const auto found = tables.find(key);
    if (found == tables.end()) Fail("the task was made in another session, which has its table");
    return found->second;
  }
  // Calls on one session never overlap, so only finding its tables needs the lock.
  Tables& TablesOf(StoreSession& session) {
    const std::scoped_lock lock(tables_mutex_);
    return tables_[&session];
  }

  static bool HasStaticOutputs(Node node) {
    for (size_t i = 0; i < node.output_count(); ++i) {
      if (node.Output(i) && !node.Output(i).has_static_shape()) return false;
    }
    return true;
  }

  const Op& Find(Node node) const {
    for (auto [row, end] = ops_.equal_range(node.op_type()); row != end; ++row) {
      const OpInfo& info = row->second.info_;
      if (info.domain == node.domain() && info.min_version <= node.version() && node.version() <= info.max_version) {
        return row->second;
      }
    }
    throw Error(Code::kUnsupported, StrCat("no kernel for ", node.op_type(), " version ", node.version()));
  }

  std::multimap<std::string, Op, std::less<>> ops_;
  Patterns patterns_{*this};
  std::mutex tables_mutex_;
  std::map<const StoreSession*, Tables> tables_;
};

}  // namespace mortise
