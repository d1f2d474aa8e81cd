#include "registry/isolation/proxy_session.hpp"

#include "base/guarded.hpp"

namespace mortise::host {
namespace {

std::vector<FlatNode> FlattenAll(Flattener& flattener, std::span<const MortiseNode* const> nodes) {
  std::vector<FlatNode> flat;
  flat.reserve(nodes.size());
  for (const MortiseNode* node : nodes) flat.push_back(flattener.Flatten(*node));
  return flat;
}

// Strings, maps, sequences and optionals have no size to plan by, so they travel with each launch.
bool CanBeShared(const MortiseValue* value) {
  return value != nullptr && BitsOf(static_cast<DataType>(value->data_type)) > 0 &&
         (value->flags & (MORTISE_VALUE_SEQUENCE | MORTISE_VALUE_OPTIONAL)) == 0;
}

}  // namespace

struct ProxySession::RemoteTask {
  ProxySession& session;
  uint64_t id;

  // A single-op task has no stream, and is done when it returns.
  void Launch(const MortiseLaunch& launch) const {
    if (launch.context->stream != nullptr) return static_cast<ProxyStream*>(launch.context->stream)->Launch(id, launch);
    ProxyStream stream(session.remote_, session.shared_space_);
    stream.Launch(id, launch);
    uint64_t ignored = 0;
    stream.Wait(ignored);
  }
};

ProxySession::ProxySession(const LoadRequest& load, const DescribedStore& store, const StoreOptions& options,
                           const Log& log, Seconds time_limit)
    : shared_space_(static_cast<int32_t>(store.memory_spaces.size()) + 1), remote_(load.library, log, time_limit) {
  remote_.Call({}, Request::kCreateSession, load, store.name, shared_space_, options);
}

// The loss of a worker has been reported by the call that met it.
void ProxySession::Destroy() {
  if (!remote_.is_lost()) remote_.Call({}, Request::kDestroySession);
}

int32_t ProxySession::Shared(int32_t memory_space) const {
  if (memory_space == shared_space_)
    Throw(Code::kFailed, "it asked for memory space ", memory_space, ", which it lacks");
  return memory_space == MORTISE_HOST_MEMORY ? shared_space_ : memory_space;
}

template <class... Fields>
void ProxySession::CallWithWriters(Request request, std::span<const MortiseNode* const> nodes,
                                   std::span<const MortiseWriter* const> writers,
                                   const std::function<void(ByteReader&)>& read, const Fields&... fields) {
  std::vector<std::vector<std::span<char>>> fills(writers.size());
  const auto wants_constant = [&](ByteReader& asked) {
    const auto [position, key, size, memory_space] = Take<size_t, std::string, uint64_t, int32_t>(asked);
    std::vector<std::span<char>>& own = fills.at(position);
    const MortiseWriter& writer = *writers[position];
    if (writer.request_constant == nullptr) Throw(Code::kFailed, "this call cannot have derived constants");
    void* fill = nullptr;
    ThrowIfFailed(Consume(writer.request_constant(writer.context, key.c_str(), size, Shared(memory_space), &fill)));
    if (fill != nullptr) own.emplace_back(static_cast<char*>(fill), size);
    return fill != nullptr;
  };
  const auto read_all = [&](ByteReader& results) {
    for (size_t i = 0; i < writers.size(); ++i) {
      const MortiseWriter& writer = *writers[i];
      const auto [written] = Take<FlatWritten>(results);
      ThrowIfFailed(Consume(writer.write(writer.context, written.bytes.data(), written.bytes.size())));
      for (size_t k = 0; k < fills[i].size(); ++k) written.constants.at(k).copy(fills[i][k].data(), fills[i][k].size());
      for (const uint64_t input : written.released_inputs) {
        if (writer.release_input != nullptr) writer.release_input(writer.context, input);
      }
    }
    ByteReader rest(results.GetBytes());
    if (read) read(rest);
  };
  Flattener flattener;
  const std::vector<FlatNode> flat = FlattenAll(flattener, nodes);
  remote_.Call({read_all, wants_constant}, request, flattener.blobs(), flat, fields...);
}

void ProxySession::Check(Request request, const MortiseNode& node) {
  CallWithWriters(request, std::array{&node}, {}, nullptr);
}

void ProxySession::ClaimGroups(const MortiseGraph& graph, const MortiseGroupSink& sink) {
  CallWithWriters(Request::kClaimGroups, {graph.nodes, graph.node_count}, {}, [&](ByteReader& results) {
    const auto [claims] = Take<FlatClaims>(results);
    for (const auto& [op_type, nodes] : claims)
      ThrowIfFailed(Consume(sink.claim(sink.context, op_type.c_str(), nodes.data(), nodes.size())));
  });
}

void ProxySession::Infer(const MortiseNode& node, const MortiseTypeSink& sink) {
  CallWithWriters(Request::kInfer, std::array{&node}, {}, [&](ByteReader& results) {
    const auto [types] = Take<FlatTypes>(results);
    for (const auto& [output, data_type, shape] : types) {
      const int32_t rank = shape ? static_cast<int32_t>(shape->size()) : MORTISE_UNKNOWN;
      ThrowIfFailed(Consume(sink.set_output(sink.context, output, data_type, rank, shape ? shape->data() : nullptr)));
    }
  });
}

void ProxySession::Write(Request request, std::span<const MortiseNode* const> nodes,
                         std::span<const MortiseWriter* const> writers) {
  CallWithWriters(request, nodes, writers, nullptr);
}

void ProxySession::GenMemCopyTask(uint64_t count, const MortiseWriter* writer) {
  CallWithWriters(Request::kGenMemCopyTask, {}, {&writer, 1}, nullptr, count);
}

void ProxySession::CalcOpRunningParam(const MortiseNode* node, MortiseRunningParam& param,
                                      const MortiseWriter* writer) {
  FlatParam defaults{.rest = param};
  for (size_t i = 0; i < node->input_count; ++i) defaults.inputs.push_back(*param.inputs[i]);
  for (size_t i = 0; i < node->output_count; ++i) defaults.outputs.push_back(*param.outputs[i]);
  const auto read = [&](ByteReader& results) {
    const auto [chosen] = Take<FlatParam>(results);
    const auto apply = [&](auto& target, const auto& choice, const MortiseValue* value) {
      target = choice;
      if (CanBeShared(value)) target.memory_space = Shared(choice.memory_space);
    };
    for (size_t i = 0; i < node->input_count; ++i) apply(*param.inputs[i], chosen.inputs.at(i), node->inputs[i]);
    for (size_t i = 0; i < node->output_count; ++i) apply(*param.outputs[i], chosen.outputs.at(i), node->outputs[i]);
    param.workspace_size = chosen.rest.workspace_size;
    param.workspace_memory_space = Shared(chosen.rest.workspace_memory_space);
    param.compute_type = chosen.rest.compute_type;
  };
  CallWithWriters(Request::kCalcOpRunningParam, {&node, 1}, {&writer, 1}, read, defaults);
}

void ProxySession::LoadTask(std::string_view bytes, std::span<const MortiseValue* const> constants, MortiseTask& task) {
  std::vector<FlatValue> flat;
  flat.reserve(constants.size());
  for (const MortiseValue* constant : constants) flat.push_back(Flattener().Flatten(constant, false));
  auto loaded = std::make_unique<RemoteTask>(*this);
  remote_.Call({[&](ByteReader& results) { Unpack(results, loaded->id); }}, Request::kLoadTask, bytes, flat);
  task.self = loaded.release();
  task.launch = [](void* self, const MortiseLaunch* launch) {
    return Guarded([&] { static_cast<RemoteTask*>(self)->Launch(*launch); });
  };
  task.release = [](void* self) {
    const std::unique_ptr<RemoteTask> owned(static_cast<RemoteTask*>(self));
    ReleaseStatus(Guarded([&] { owned->session.remote_.Call({}, Request::kReleaseTask, owned->id); }));
  };
}

void* ProxySession::Allocate(int32_t memory_space, size_t size) {
  if (memory_space == shared_space_) return remote_.AllocateShared(size, memory_space);
  void* handle = nullptr;
  remote_.Call({[&](ByteReader& results) { Unpack(results, handle); }}, Request::kAllocate, memory_space,
               SharedMemory::Piece{0, size}, uintptr_t{0});
  return handle;
}

void ProxySession::Deallocate(int32_t memory_space, void* handle) {
  if (memory_space == shared_space_) return remote_.FreeShared(handle, memory_space);
  remote_.Call({}, Request::kDeallocate, memory_space, reinterpret_cast<uintptr_t>(handle));
}

}  // namespace mortise::host
