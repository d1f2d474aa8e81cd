#include "runtime/state.hpp"

#include <algorithm>

namespace mortise::host {

State::State(StatePairs pairs, const ModelDesc& desc, size_t capacity) : pairs_(std::move(pairs)) {
  for (const StatePair& pair : *pairs_) values_.emplace_back(desc.inputs[pair.input], capacity);
}

void State::Reset() {
  const Turnstile::Turn turn = in_use_.Enter();
  for (Carried& value : values_) {
    value.current.data = {};
    value.is_lost = false;
  }
}

bool State::IsLost() {
  const Turnstile::Turn turn = in_use_.Enter();
  return is_lost();
}

bool State::is_lost() const { return std::ranges::any_of(values_, &Carried::is_lost); }

Tensor State::Get(std::string_view name) {
  const Turnstile::Turn turn = in_use_.Enter();
  const size_t position = Find(name);
  if (values_[position].is_lost) Throw(Code::kFailed, "state '", name, "' was lost in a run that failed");
  if (!values_[position].current.data) Reject("state '", name, "' has no value until it is set or a run has made one");
  return Fetch(position).Clone();
}

void State::Set(std::string_view name, const Tensor& value) {
  const Turnstile::Turn turn = in_use_.Enter();
  Carried& carried = values_[Find(name)];
  CheckInput(carried.port(), value.type);
  carried.current = value.Clone();
  carried.current.type.kind = 0;
  carried.is_lost = false;
}

void State::MoveTo(const std::shared_ptr<Executable>& executable) {
  if (executable_ == executable) return;
  for (size_t i = 0; i < values_.size(); ++i) {
    if (values_[i].current.data) values_[i].current = Fetch(i);
    values_[i].next.data = {};  // An attempt that failed may have left it in the memory of the old stores.
    values_[i].FreeOtherSpares();
  }
  executable_ = executable;
}

void State::LoseWhatIsIn(const std::string& store) {
  const StoreId id = executable_ ? executable_->stores().Find(store) : kUnplaced;
  for (Carried& value : values_) {
    const Storage& storage = value.current.data.storage();
    if (storage.space.store == id || storage.format.owner == id) value.is_lost = true;
  }
}

size_t State::Find(std::string_view name) const {
  const auto name_of = [](const Carried& value) -> std::string_view { return value.port().name; };
  const auto found = std::ranges::find(values_, name, name_of);
  if (found == values_.end()) Reject("the state has no input '", name, "'; it has ", Join(values_, ", ", name_of));
  return found - values_.begin();
}

Tensor State::Fetch(size_t position) {
  const Tensor& current = values_[position].current;
  if (current.data.storage() == Storage()) return current;
  try {
    return executable_->Fetch((*pairs_)[position].input, current);
  } catch (const StoreLost& lost) {
    LoseWhatIsIn(lost.store);
    // The run that asks may have a successor of that store already, which it must not give up.
    Throw(Code::kStoreLost, lost.what());
  }
}

}  // namespace mortise::host
