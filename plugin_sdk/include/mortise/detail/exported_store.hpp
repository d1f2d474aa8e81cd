// Presents an OpsKernelInfoStore as the C tables of the ABI.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "mortise/detail/guarded.hpp"
#include "mortise/ops_kernel_info_store.hpp"

namespace mortise::detail {

// Structs, and the array of pointers to them that the ABI wants.
template <class Struct>
struct AbiList {
  std::vector<Struct> structs;
  std::vector<const Struct*> pointers;

  void Publish(const Struct* const** list, size_t* count) {
    pointers.clear();
    for (const Struct& item : structs) pointers.push_back(&item);
    *list = pointers.data();
    *count = pointers.size();
  }
};

class ExportedStore {
 public:
  template <class Store>
  ExportedStore(std::unique_ptr<Store> store, const MortiseServices* services, const char* directory) {
    OpsKernelInfoStore& base = *store;
    base.fusion_ = AbilityOf<Fusion>(store.get());
    base.lengths_ = AbilityOf<LaunchLengths>(store.get());
    base.device_ = AbilityOf<Device>(store.get());
    if constexpr (std::is_convertible_v<Store*, Inference*>) base.inference_ = store.get();
    store_ = std::move(store);
    store_->services_ = services;
    store_->plugin_directory_ = directory;
    table_.struct_size = sizeof table_;
    table_.self = this;
    Describe();
    table_.initialize = Thunk<&ExportedStore::Initialize>;
    table_.finalize = Thunk<&ExportedStore::Finalize>;
    table_.get_all_ops_kernel_info = Thunk<&ExportedStore::GetAllOpsKernelInfo>;
    table_.create_session = Thunk<&ExportedStore::CreateSession>;
    table_.destroy_session = Thunk<&ExportedStore::DestroySession>;
    table_.check_supported = Thunk<&ExportedStore::CheckSupported>;
    table_.check_accuracy_supported = Thunk<&ExportedStore::CheckAccuracySupported>;
    table_.compile_op = Thunk<&ExportedStore::CompileOp>;
    table_.calc_op_running_param = Thunk<&ExportedStore::CalcOpRunningParam>;
    table_.generate_task = Thunk<&ExportedStore::GenerateTask>;
    table_.load_task = Thunk<&ExportedStore::LoadTask>;
    table_.gen_single_op_run_task = Thunk<&ExportedStore::GenSingleOpRunTask>;
    table_.gen_mem_copy_task = Thunk<&ExportedStore::GenMemCopyTask>;
    table_.check_compatibility = Thunk<&ExportedStore::CheckCompatibility>;
    table_.get_ability = GetAbility;
  }
  ExportedStore(const ExportedStore&) = delete;
  ExportedStore& operator=(const ExportedStore&) = delete;

  const MortiseStore& table() const { return table_; }

 private:
  // Only a cast in C's style reaches a base that is private, as one is where `public` was left out.
  template <class Ability, class Store>
  static Ability* AbilityOf([[maybe_unused]] Store* store) {
    if constexpr (std::is_base_of_v<Ability, Store>) {
      return (Ability*)store;  // NOLINT(*-casting,*-cstyle-cast,*-c-style-cast)
    } else {
      return nullptr;
    }
  }

  template <auto Method, class... Arguments>
  static MortiseStatus* Thunk(void* self, Arguments... arguments) noexcept {
    auto& exported = *static_cast<ExportedStore*>(self);
    return Guarded(exported.store_->services(), [&] { return (exported.*Method)(arguments...); });
  }
  static StoreSession& SessionOf(void* session) { return *static_cast<StoreSession*>(session); }
  static Options ToOptions(const MortiseOptions* options) {
    Options map;
    for (size_t i = 0; i < options->count; ++i) map[options->keys[i]] = options->values[i];
    return map;
  }

  void Describe() {
    const StoreDescription& description = store_->description();
    table_.name = description.name.c_str();
    table_.version = description.version.c_str();
    table_.compatibility_key = description.compatibility_key.c_str();
    table_.max_concurrent_runs = description.max_concurrent_runs;
    table_.flags = (description.needs_static_shapes ? MORTISE_STORE_STATIC_SHAPES : 0) |
                   (description.is_reference ? MORTISE_STORE_REFERENCE : 0) |
                   (description.prefers_float32 ? MORTISE_STORE_PREFERS_FLOAT32 : 0);
  }

  Status Initialize(const MortiseOptions* options) {
    Status status = store_->Initialize(ToOptions(options));
    Describe();
    return status;
  }
  Status Finalize() { return store_->Finalize(); }
  void GetAllOpsKernelInfo(const MortiseOpInfo* const** list, size_t* count) {
    store_->GetAllOpsKernelInfo(ops_);
    for (const OpInfo& op : ops_) {
      op_list_.structs.push_back({sizeof(MortiseOpInfo), op.domain.c_str(), op.op_type.c_str(), op.min_version,
                                  op.max_version, op.cost, op.foldable ? uint32_t{MORTISE_OP_FOLDABLE} : 0});
    }
    op_list_.Publish(list, count);
  }
  void CreateSession(const MortiseOptions* options, void** handle) {
    std::unique_ptr<StoreSession> session;
    ThrowIfFailed(store_->CreateSession(ToOptions(options), session));
    if (!session) Fail("CreateSession succeeded without making a session");
    *handle = session.release();
  }
  Status DestroySession(void* handle) {
    const std::unique_ptr<StoreSession> session(&SessionOf(handle));
    return store_->DestroySession(*session);
  }
  Status CheckSupported(void* session, const MortiseNode* node) {
    return store_->CheckSupported(SessionOf(session), Node(node));
  }
  Status CheckAccuracySupported(void* session, const MortiseNode* node) {
    return store_->CheckAccuracySupported(SessionOf(session), Node(node));
  }
  Status CompileOp(void* session, const MortiseNode* const* nodes, const MortiseWriter* const* writers, size_t count) {
    return store_->CompileOp(SessionOf(session), std::vector<Node>(nodes, nodes + count),
                             std::vector<Writer>(writers, writers + count));
  }
  Status CalcOpRunningParam(void* session, const MortiseNode* node, MortiseRunningParam* param,
                            const MortiseWriter* writer) {
    return store_->CalcOpRunningParam(SessionOf(session), Node(node), RunningParam(Node(node), param, writer));
  }
  Status GenerateTask(void* session, const MortiseNode* node, const MortiseWriter* writer) {
    return store_->GenerateTask(SessionOf(session), Node(node), Writer(writer));
  }
  void LoadTask(void* session, const void* bytes, size_t size, const MortiseValue* const* constants,
                size_t constant_count, MortiseTask* out) {
    Task task;
    ThrowIfFailed(store_->LoadTask(SessionOf(session), {static_cast<const char*>(bytes), size},
                                   std::vector<Value>(constants, constants + constant_count), task));
    task.MoveTo(*out, store_->services());
  }
  Status GenSingleOpRunTask(void* session, const MortiseNode* node, const MortiseWriter* writer) {
    return store_->GenSingleOpRunTask(SessionOf(session), Node(node), Writer(writer));
  }
  Status GenMemCopyTask(void* session, uint64_t count, const MortiseWriter* writer) {
    return store_->GenMemCopyTask(SessionOf(session), count, Writer(writer));
  }
  Status CheckCompatibility(void* session, const char* key) {
    return store_->CheckCompatibility(SessionOf(session), key);
  }

  Status ClaimGroups(void* session, const MortiseGraph* graph, const MortiseGroupSink* sink) {
    OfferedGraph offered(graph, sink);
    for (Fusion* fusion : {store_->patterns(), store_->fusion()}) {
      if (fusion == nullptr) continue;
      if (Status status = fusion->ClaimGroups(SessionOf(session), offered); !status.ok()) return status;
    }
    return Ok();
  }
  Status Infer(void* session, const MortiseNode* node, const MortiseTypeSink* sink) {
    return store_->inference()->Infer(SessionOf(session), Node(node), OutputTypes(sink));
  }

  void ListDevices(const char* const** names, size_t* count) {
    devices_ = store_->device()->ListDevices();
    device_names_.clear();
    for (const std::string& name : devices_) device_names_.push_back(name.c_str());
    *names = device_names_.data();
    *count = device_names_.size();
  }
  void ListMemorySpaces(const MortiseMemorySpace* const** list, size_t* count) {
    spaces_ = store_->device()->ListMemorySpaces();
    space_list_.structs.clear();
    for (const MemorySpace& space : spaces_) {
      space_list_.structs.push_back({sizeof(MortiseMemorySpace), space.name.c_str(), space.alignment,
                                     space.host_addressable ? 1 : 0, space.shared_by_sessions ? 1 : 0});
    }
    space_list_.Publish(list, count);
  }
  void Allocate(void* session, int32_t memory_space, uint64_t size, void** handle) {
    *handle = store_->device()->Allocate(SessionOf(session), memory_space, size);
  }
  static void Deallocate(void* self, void* session, int32_t memory_space, void* handle) noexcept {
    static_cast<ExportedStore*>(self)->store_->device()->Deallocate(SessionOf(session), memory_space, handle);
  }
  void CreateStream(void* session, void** stream) {
    *stream = store_->device()->CreateStream(SessionOf(session)).release();
  }
  static void DestroyStream(void* /*self*/, void* /*session*/, void* stream) noexcept {
    delete static_cast<Stream*>(stream);
  }
  Status Copy(void* /*session*/, void* stream, const MortiseValue* from, const MortiseValue* to) {
    return static_cast<Stream*>(stream)->Copy(*from, *to);
  }
  Status Wait(void* /*session*/, void* stream, uint64_t* failed_launch) {
    return static_cast<Stream*>(stream)->Wait(*failed_launch);
  }

  Status CheckLengths(void* session, const MortiseNode* node) {
    return store_->launch_lengths()->CheckLengths(SessionOf(session), Node(node));
  }

  void ListTargets(const MortiseTarget* const** list, size_t* count) {
    const StoreDescription& description = store_->description();
    target_list_.structs.clear();
    for (const auto& [name, key] : description.targets) {
      target_list_.structs.push_back(
          {sizeof(MortiseTarget), name.c_str(), (key.empty() ? description.compatibility_key : key).c_str()});
    }
    target_list_.Publish(list, count);
  }

  static const void* GetAbility(void* self, const char* ability) noexcept {
    static constexpr MortiseFusionTable kFusion{sizeof(MortiseFusionTable), Thunk<&ExportedStore::ClaimGroups>};
    static constexpr MortiseInferTable kInfer{sizeof(MortiseInferTable), Thunk<&ExportedStore::Infer>};
    static constexpr MortiseLengthsTable kLengths{sizeof(MortiseLengthsTable), Thunk<&ExportedStore::CheckLengths>};
    static constexpr MortiseDeviceTable kDevice{sizeof(MortiseDeviceTable),
                                                Thunk<&ExportedStore::ListDevices>,
                                                Thunk<&ExportedStore::ListMemorySpaces>,
                                                Thunk<&ExportedStore::Allocate>,
                                                Deallocate,
                                                Thunk<&ExportedStore::CreateStream>,
                                                DestroyStream,
                                                Thunk<&ExportedStore::Copy>,
                                                Thunk<&ExportedStore::Wait>};
    static constexpr MortiseTargetTable kTargets{sizeof(MortiseTargetTable), Thunk<&ExportedStore::ListTargets>};
    OpsKernelInfoStore& store = *static_cast<ExportedStore*>(self)->store_;
    const std::string_view name = ability;
    if (name == MORTISE_ABILITY_FUSION && (store.fusion() != nullptr || store.patterns() != nullptr)) return &kFusion;
    if (name == MORTISE_ABILITY_INFER && store.inference() != nullptr) return &kInfer;
    if (name == MORTISE_ABILITY_LENGTHS && store.launch_lengths() != nullptr) return &kLengths;
    if (name == MORTISE_ABILITY_DEVICE && store.device() != nullptr) return &kDevice;
    if (name == MORTISE_ABILITY_TARGETS && !store.description().targets.empty()) return &kTargets;
    return nullptr;
  }

  std::unique_ptr<OpsKernelInfoStore> store_;
  MortiseStore table_{};
  std::vector<OpInfo> ops_;
  AbiList<MortiseOpInfo> op_list_;
  std::vector<std::string> devices_;
  std::vector<const char*> device_names_;
  std::vector<MemorySpace> spaces_;
  AbiList<MortiseMemorySpace> space_list_;
  AbiList<MortiseTarget> target_list_;
};

}  // namespace mortise::detail
