#include "registry/store.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <span>

#include "base/guarded.hpp"

namespace mortise::host {
namespace {

void RequireFunctions(const char* table, std::initializer_list<std::pair<const char*, bool>> functions) {
  for (const auto& [name, is_present] : functions) {
    if (!is_present) Throw(Code::kFailed, "the required function ", name, " is null in ", table);
  }
}

bool IsValidName(const char* name) {
  const auto is_allowed = [](unsigned char letter) { return std::isalnum(letter) || letter == '_' || letter == '-'; };
  return name != nullptr && *name != '\0' && std::ranges::all_of(std::string_view(name), is_allowed);
}

template <class Table>
std::optional<Table> AskFor(const MortiseStore& store, const char* ability) {
  const void* table = store.get_ability != nullptr ? store.get_ability(store.self, ability) : nullptr;
  return table != nullptr ? std::optional(ReadVersioned(*static_cast<const Table*>(table))) : std::nullopt;
}

template <class Item>
std::span<const Item* const> List(const char* method, void* self,
                                  MortiseStatus* (*function)(void*, const Item* const**, size_t*)) {
  const Item* const* items = nullptr;
  size_t count = 0;
  CheckCall(method, function(self, &items, &count));
  if (count > 0 && (items == nullptr || std::count(items, items + count, nullptr) > 0)) {
    Throw(Code::kFailed, method, " returned a null pointer in its list");
  }
  return {items, count};
}

}  // namespace

void CheckCall(const char* method, MortiseStatus* status) {
  const Status result = Consume(status);
  if (result.ok()) return;
  Throw(result.code(), method, result.code() == Code::kUnsupported ? " refused: " : " failed: ", result.message());
}

AbiOptions::AbiOptions(const StoreOptions& options) {
  for (const auto& [key, value] : options) {
    keys_.push_back(key.c_str());
    values_.push_back(value.c_str());
  }
  abi_ = {sizeof abi_, keys_.data(), values_.data(), options.size()};
}

MortiseStore Store::CheckTable(const MortiseStore* theirs) {
  if (theirs == nullptr) Throw(Code::kFailed, "its list of stores holds a null pointer");
  const MortiseStore table = ReadVersioned(*theirs);
  if (!IsValidName(table.name)) {
    Throw(Code::kFailed, "a store's name is '", table.name != nullptr ? table.name : "",
          "'; wanted letters, digits, '_' and '-'");
  }
  if (std::string_view(table.name) == "host") Throw(Code::kFailed, "a store's name is 'host', which is Mortise's own");
  RequireFunctions(StrCat("store '", table.name, "'").c_str(),
                   {{"initialize", table.initialize},
                    {"finalize", table.finalize},
                    {"get_all_ops_kernel_info", table.get_all_ops_kernel_info},
                    {"check_supported", table.check_supported},
                    {"calc_op_running_param", table.calc_op_running_param},
                    {"generate_task", table.generate_task},
                    {"load_task", table.load_task}});
  return table;
}

Store::Store(const MortiseStore& theirs, StoreOptions options, const Log& log)
    : table_(CheckTable(&theirs)), name_(table_.name), options_(std::move(options)), log_(log) {
  CheckCall("Initialize", table_.initialize(table_.self, AbiOptions(options_).get()));
  try {
    table_ = CheckTable(&theirs);
    ReadOps();
    ReadAbilities();
    ReadTargets();
    if (device_) ReadDevices();
  } catch (...) {
    Finalize();
    throw;
  }
}

Store::~Store() { Finalize(); }

void Store::Finalize() noexcept {
  const Status status = Consume(Guarded([&] { CheckCall("Finalize", table_.finalize(table_.self)); }));
  if (!status.ok()) log_.Warn("store '", name_, "': ", status.message());
}

Status Store::CompareKey(const std::string& key) const {
  return key == compatibility_key() ? Ok()
                                    : Refuse("they were made for '", key, "', and it is '", compatibility_key(), "'");
}

void Store::ReadOps() {
  for (const MortiseOpInfo* theirs : List("GetAllOpsKernelInfo", table_.self, table_.get_all_ops_kernel_info)) {
    const MortiseOpInfo info = ReadVersioned(*theirs);
    if (info.op_type == nullptr) Throw(Code::kFailed, "GetAllOpsKernelInfo listed an operator without a type");
    const bool is_standard = info.domain == nullptr || info.domain == std::string_view("ai.onnx");
    ops_.emplace(info.op_type, OpEntry{is_standard ? "" : info.domain, info.op_type, info.min_version, info.max_version,
                                       info.cost, (info.flags & MORTISE_OP_FOLDABLE) != 0});
  }
}

void Store::ReadAbilities() {
  fusion_ = AskFor<MortiseFusionTable>(table_, MORTISE_ABILITY_FUSION);
  infer_ = AskFor<MortiseInferTable>(table_, MORTISE_ABILITY_INFER);
  lengths_ = AskFor<MortiseLengthsTable>(table_, MORTISE_ABILITY_LENGTHS);
  device_ = AskFor<MortiseDeviceTable>(table_, MORTISE_ABILITY_DEVICE);
  if (fusion_) RequireFunctions("the fusion table", {{"claim_groups", fusion_->claim_groups}});
  if (infer_) RequireFunctions("the infer table", {{"infer", infer_->infer}});
  if (lengths_) RequireFunctions("the lengths table", {{"check_lengths", lengths_->check_lengths}});
  if (!device_) return;
  RequireFunctions("the device table", {{"list_devices", device_->list_devices},
                                        {"list_memory_spaces", device_->list_memory_spaces},
                                        {"allocate", device_->allocate},
                                        {"deallocate", device_->deallocate},
                                        {"create_stream", device_->create_stream},
                                        {"destroy_stream", device_->destroy_stream},
                                        {"copy", device_->copy},
                                        {"wait", device_->wait}});
}

void Store::ReadTargets() {
  const std::optional<MortiseTargetTable> table = AskFor<MortiseTargetTable>(table_, MORTISE_ABILITY_TARGETS);
  if (!table) return;
  RequireFunctions("the table of targets", {{"list_targets", table->list_targets}});
  for (const MortiseTarget* theirs : List("ListTargets", table_.self, table->list_targets)) {
    const MortiseTarget target = ReadVersioned(*theirs);
    if (target.name == nullptr || *target.name == '\0') Throw(Code::kFailed, "a target needs a name");
    targets_.push_back({target.name, target.compatibility_key != nullptr ? target.compatibility_key : ""});
  }
}

const Target* Store::FindTarget(const std::string& name) const {
  const auto found = std::ranges::find(targets_, name, &Target::name);
  return found != targets_.end() ? &*found : nullptr;
}

void Store::ReadDevices() {
  for (const char* name : List("ListDevices", table_.self, device_->list_devices)) devices_.emplace_back(name);
  if (devices_.empty() && targets_.empty()) Throw(Code::kNoDevice, "it lists no device");
  for (const MortiseMemorySpace* theirs : List("ListMemorySpaces", table_.self, device_->list_memory_spaces)) {
    const MortiseMemorySpace space = ReadVersioned(*theirs);
    if (space.name == nullptr || !std::has_single_bit(space.alignment)) {
      Throw(Code::kFailed, "a memory space needs a name, and a power of two as its alignment");
    }
    memory_spaces_.push_back({space.name, space.alignment, space.host_addressable != 0, space.shared_by_sessions != 0});
  }
}

const MemorySpaceInfo& Store::memory_space(int32_t id) const {
  if (id < 1 || id > std::ssize(memory_spaces_)) {
    Throw(Code::kFailed, "it asked for memory space ", id, ", and has ", memory_spaces_.size());
  }
  return memory_spaces_[id - 1];
}

const OpEntry* Store::Find(const Operator& op) const {
  for (auto [row, end] = ops_.equal_range(op.type); row != end; ++row) {
    const OpEntry& entry = row->second;
    if (entry.domain == op.domain && entry.min_version <= op.version && op.version <= entry.max_version) return &entry;
  }
  return nullptr;
}

std::string Store::WhyNotListed(const Operator& op) const {
  for (auto [row, end] = ops_.equal_range(op.type); row != end; ++row) {
    if (row->second.domain == op.domain) return StrCat("it lists ", op.type, ", but not version ", op.version);
  }
  return StrCat("it does not list ", op.domain, op.domain.empty() ? "" : ".", op.type);
}

}  // namespace mortise::host
