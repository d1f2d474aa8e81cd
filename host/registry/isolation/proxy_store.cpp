#include "registry/isolation/proxy_store.hpp"

#include "base/guarded.hpp"
#include "base/memory.hpp"
#include "registry/isolation/proxy_session.hpp"

namespace mortise::host {
namespace {

ProxyStore& ProxyOf(void* self) { return *static_cast<ProxyStore*>(self); }
ProxySession& SessionOf(void* session) { return *static_cast<ProxySession*>(session); }

template <class Item>
MortiseStatus* GiveList(const std::vector<Item>& list, const Item** items, size_t* count) {
  *items = list.data();
  *count = list.size();
  return nullptr;
}

template <Request Method>
MortiseStatus* ForwardCheck(void* /*self*/, void* session, const MortiseNode* node) {
  return Guarded([&] { SessionOf(session).Check(Method, *node); });
}

template <Request Method>
MortiseStatus* ForwardWrite(void* /*self*/, void* session, const MortiseNode* node, const MortiseWriter* writer) {
  return Guarded([&] { SessionOf(session).Write(Method, {&node, 1}, {&writer, 1}); });
}

}  // namespace

ProxyStore::ProxyStore(LoadRequest load, DescribedStore description, const Log& log, Seconds time_limit)
    : load_(std::move(load)), description_(std::move(description)), log_(log), time_limit_(time_limit) {
  for (const OpEntry& op : description_.ops) {
    ops_.push_back({sizeof(MortiseOpInfo), op.domain.c_str(), op.type.c_str(), op.min_version, op.max_version, op.cost,
                    op.foldable ? uint32_t{MORTISE_OP_FOLDABLE} : 0});
  }
  for (const MortiseOpInfo& op : ops_) op_list_.push_back(&op);
  for (const std::string& device : description_.devices) device_list_.push_back(device.c_str());
  if (!description_.has_device) device_list_.push_back(kWorkerAsDevice);
  for (const auto& [name, key] : description_.targets)
    targets_.push_back({sizeof(MortiseTarget), name.c_str(), key.c_str()});
  for (const MortiseTarget& target : targets_) target_list_.push_back(&target);
  // The store's own spaces keep their numbers, but their addresses are the worker's. Each session has a worker of its
  // own, so no space is shared by sessions.
  for (const MemorySpaceInfo& space : description_.memory_spaces)
    spaces_.push_back({sizeof(MortiseMemorySpace), space.name.c_str(), space.alignment, 0});
  spaces_.push_back({sizeof(MortiseMemorySpace), "shared", kAlignment, 1});
  for (const MortiseMemorySpace& space : spaces_) space_list_.push_back(&space);
  FillTable();
  FillAbilities();
}

void ProxyStore::FillTable() {
  table_.name = description_.name.c_str();
  table_.version = description_.version.c_str();
  table_.compatibility_key = description_.compatibility_key.c_str();
  table_.flags = description_.flags;
  table_.max_concurrent_runs = 1;
  // Each worker initialises and finalises a store of its own.
  table_.initialize = [](void*, const MortiseOptions*) -> MortiseStatus* { return nullptr; };
  table_.finalize = [](void*) -> MortiseStatus* { return nullptr; };
  table_.get_all_ops_kernel_info = [](void* self, const MortiseOpInfo* const** ops, size_t* count) {
    return GiveList(ProxyOf(self).op_list_, ops, count);
  };
  table_.create_session = [](void* self, const MortiseOptions* given, void** session) {
    return Guarded([&] {
      const ProxyStore& proxy = ProxyOf(self);
      StoreOptions options;
      for (size_t i = 0; i < given->count; ++i) options[given->keys[i]] = given->values[i];
      *session = new ProxySession(proxy.load_, proxy.description_, options, proxy.log_, proxy.time_limit_);
    });
  };
  table_.destroy_session = [](void*, void* session) {
    return Guarded([&] { std::unique_ptr<ProxySession>(&SessionOf(session))->Destroy(); });
  };
  table_.check_supported = ForwardCheck<Request::kCheckSupported>;
  table_.check_accuracy_supported = ForwardCheck<Request::kCheckAccuracySupported>;
  table_.check_compatibility = [](void* self, void* session, const char* key) {
    return Guarded([&] {
      const Snapshot& library = ProxyOf(self).load_.library;
      if (library.is_in_place() && !library.stamps.AreCurrent()) Throw(Code::kUnsupported, "its library has changed");
      SessionOf(session).CheckCompatibility(key);
    });
  };
  table_.compile_op = [](void*, void* session, const MortiseNode* const* nodes, const MortiseWriter* const* writers,
                         size_t count) {
    return Guarded([&] { SessionOf(session).Write(Request::kCompileOp, {nodes, count}, {writers, count}); });
  };
  table_.calc_op_running_param = [](void*, void* session, const MortiseNode* node, MortiseRunningParam* param,
                                    const MortiseWriter* writer) {
    return Guarded([&] { SessionOf(session).CalcOpRunningParam(node, *param, writer); });
  };
  table_.generate_task = ForwardWrite<Request::kGenerateTask>;
  table_.gen_single_op_run_task = ForwardWrite<Request::kGenSingleOpRunTask>;
  table_.gen_mem_copy_task = [](void*, void* session, uint64_t count, const MortiseWriter* writer) {
    return Guarded([&] { SessionOf(session).GenMemCopyTask(count, writer); });
  };
  table_.load_task = [](void*, void* session, const void* bytes, size_t size, const MortiseValue* const* constants,
                        size_t count, MortiseTask* task) {
    return Guarded(
        [&] { SessionOf(session).LoadTask({static_cast<const char*>(bytes), size}, {constants, count}, *task); });
  };
  table_.get_ability = [](void* self, const char* ability) -> const void* {
    const ProxyStore& proxy = ProxyOf(self);
    const std::string_view name = ability;
    if (name == MORTISE_ABILITY_FUSION && proxy.description_.has_fusion) return &proxy.fusion_;
    if (name == MORTISE_ABILITY_INFER && proxy.description_.has_infer) return &proxy.infer_;
    if (name == MORTISE_ABILITY_LENGTHS && proxy.description_.has_lengths) return &proxy.lengths_;
    if (name == MORTISE_ABILITY_TARGETS) return &proxy.target_table_;
    return name == MORTISE_ABILITY_DEVICE ? &proxy.device_ : nullptr;
  };
}

void ProxyStore::FillAbilities() {
  fusion_.claim_groups = [](void*, void* session, const MortiseGraph* graph, const MortiseGroupSink* sink) {
    return Guarded([&] { SessionOf(session).ClaimGroups(*graph, *sink); });
  };
  infer_.infer = [](void*, void* session, const MortiseNode* node, const MortiseTypeSink* sink) {
    return Guarded([&] { SessionOf(session).Infer(*node, *sink); });
  };
  lengths_.check_lengths = ForwardCheck<Request::kCheckLengths>;
  target_table_.list_targets = [](void* self, const MortiseTarget* const** targets, size_t* count) {
    return GiveList(ProxyOf(self).target_list_, targets, count);
  };
  device_.list_devices = [](void* self, const char* const** names, size_t* count) {
    return GiveList(ProxyOf(self).device_list_, names, count);
  };
  device_.list_memory_spaces = [](void* self, const MortiseMemorySpace* const** spaces, size_t* count) {
    return GiveList(ProxyOf(self).space_list_, spaces, count);
  };
  device_.allocate = [](void*, void* session, int32_t space, uint64_t size, void** handle) {
    return Guarded([&] { *handle = SessionOf(session).Allocate(space, size); });
  };
  device_.deallocate = [](void*, void* session, int32_t space, void* handle) {
    ReleaseStatus(Guarded([&] { SessionOf(session).Deallocate(space, handle); }));
  };
  device_.create_stream = [](void*, void* session, void** stream) {
    return Guarded([&] { *stream = SessionOf(session).CreateStream().release(); });
  };
  device_.destroy_stream = [](void*, void*, void* stream) { delete static_cast<ProxyStream*>(stream); };
  device_.copy = [](void*, void*, void* stream, const MortiseValue* from, const MortiseValue* to) {
    return Guarded([&] { static_cast<ProxyStream*>(stream)->Copy(*from, *to); });
  };
  device_.wait = [](void*, void*, void* stream, uint64_t* failed_launch) {
    return Guarded([&] { static_cast<ProxyStream*>(stream)->Wait(*failed_launch); });
  };
}

}  // namespace mortise::host
