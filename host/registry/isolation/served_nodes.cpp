// The requests that show the store some nodes.
#include <algorithm>
#include <cstring>
#include <deque>

#include "base/guarded.hpp"
#include "base/memory.hpp"
#include "base/wire.hpp"
#include "registry/isolation/served_store.hpp"

namespace mortise::host {
namespace {

// Keeps what the store writes, and asks the host about each derived constant.
class RelayWriter {
 public:
  RelayWriter(HostLink& host, size_t position, Request kind) : host_(host), position_(position) {
    abi_.write = [](void* self, const void* bytes, size_t size) {
      return Guarded([&] { Of(self).written_.bytes.append(static_cast<const char*>(bytes), size); });
    };
    if (kind == Request::kCompileOp)
      abi_.release_input = [](void* self, size_t input) { Of(self).written_.released_inputs.push_back(input); };
    if (kind != Request::kCompileOp && kind != Request::kCalcOpRunningParam) return;
    abi_.request_constant = [](void* self, const char* key, uint64_t size, int32_t memory_space, void** fill) {
      return Guarded([&] { *fill = Of(self).RequestConstant(key, size, memory_space); });
    };
  }

  const MortiseWriter* get() const { return &abi_; }
  FlatWritten Finish() {
    for (const auto& [memory, size] : std::exchange(constants_, {}))
      written_.constants.emplace_back(static_cast<const char*>(memory.get()), size);
    return std::move(written_);
  }

 private:
  static RelayWriter& Of(void* self) { return *static_cast<RelayWriter*>(self); }

  void* RequestConstant(const char* key, uint64_t size, int32_t memory_space) {
    if (host_.Ask(Pack(FromWorker::kConstant, position_, key, size, memory_space)) != Pack(true)) return nullptr;
    // Padding must not make one saved file differ from the next.
    return std::memset(constants_.emplace_back(AllocateShared(size), size).first.get(), 0, size);
  }

  HostLink& host_;
  size_t position_;
  MortiseWriter abi_{sizeof abi_, this};
  FlatWritten written_;
  std::vector<std::pair<std::shared_ptr<void>, size_t>> constants_;
};

MortiseStatus* KeepClaim(void* claims, const char* op_type, const size_t* nodes, size_t count) {
  return Guarded([&] { static_cast<FlatClaims*>(claims)->emplace_back(op_type, std::vector(nodes, nodes + count)); });
}

MortiseStatus* KeepType(void* types, size_t output, int32_t data_type, int32_t rank, const int64_t* dims) {
  return Guarded([&] {
    static_cast<FlatTypes*>(types)->emplace_back(output, data_type,
                                                 rank >= 0 ? std::optional(Shape(dims, dims + rank)) : std::nullopt);
  });
}

template <class Param>
std::vector<Param*> AddressesOf(std::vector<Param>& params) {
  std::vector<Param*> addresses(params.size());
  std::ranges::transform(params, addresses.begin(), [](Param& param) { return &param; });
  return addresses;
}

}  // namespace

void ServedStore::ServeAboutNodes(Request kind, ByteReader& request, ByteWriter& results) {
  auto [blobs, nodes] = Take<std::vector<std::string>, std::vector<FlatNode>>(request);
  Inflater inflater(std::move(blobs), shared_space_, mappings_);
  const MortiseGraph& graph = *inflater.Inflate(nodes);
  const MortiseStore& table = store_->table();
  std::deque<RelayWriter> writers;
  const auto add_writer = [&] { return writers.emplace_back(host_, writers.size(), kind).get(); };
  const auto require = [](bool is_present, const char* method) {
    if (!is_present) Throw(Code::kUnsupported, "it has no ", method);
  };
  ByteWriter rest;
  if (kind == Request::kCheckSupported) {
    Forward(table.check_supported, graph.nodes[0]);
  } else if (kind == Request::kCheckAccuracySupported) {
    if (table.check_accuracy_supported != nullptr) Forward(table.check_accuracy_supported, graph.nodes[0]);
  } else if (kind == Request::kCheckLengths) {
    require(store_->lengths().has_value(), "lengths at launch");
    Forward(store_->lengths()->check_lengths, graph.nodes[0]);
  } else if (kind == Request::kClaimGroups) {
    FlatClaims claims;
    const MortiseGroupSink sink{sizeof sink, &claims, KeepClaim};
    if (store_->fusion()) Forward(store_->fusion()->claim_groups, &graph, &sink);
    Encode(rest, claims);
  } else if (kind == Request::kInfer) {
    FlatTypes types;
    const MortiseTypeSink sink{sizeof sink, &types, KeepType};
    require(store_->infer().has_value(), "shape rules");
    Forward(store_->infer()->infer, graph.nodes[0], &sink);
    Encode(rest, types);
  } else if (kind == Request::kCompileOp) {
    std::vector<const MortiseWriter*> list(nodes.size());
    std::ranges::generate(list, add_writer);
    if (table.compile_op != nullptr) Forward(table.compile_op, graph.nodes, list.data(), list.size());
  } else if (kind == Request::kCalcOpRunningParam) {
    auto [param] = Take<FlatParam>(request);
    const auto inputs = AddressesOf(param.inputs);
    const auto outputs = AddressesOf(param.outputs);
    param.rest.inputs = inputs.data();
    param.rest.outputs = outputs.data();
    Forward(table.calc_op_running_param, graph.nodes[0], &param.rest, add_writer());
    Encode(rest, param);
  } else if (kind == Request::kGenerateTask) {
    Forward(table.generate_task, graph.nodes[0], add_writer());
  } else if (kind == Request::kGenSingleOpRunTask) {
    require(table.gen_single_op_run_task != nullptr, "GenSingleOpRunTask");
    Forward(table.gen_single_op_run_task, graph.nodes[0], add_writer());
  } else {
    require(table.gen_mem_copy_task != nullptr, "GenMemCopyTask");
    Forward(table.gen_mem_copy_task, request.Get<uint64_t>(), add_writer());
  }
  for (RelayWriter& writer : writers) Encode(results, writer.Finish());
  results.PutBytes(rest.bytes());
}

}  // namespace mortise::host
