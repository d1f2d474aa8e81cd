#include "api/handles.hpp"
#include "api/open.hpp"

using namespace mortise::host;

MortiseStatus* MortiseStateCreate(const MortiseSession* session, MortiseState** state) {
  return Guarded([&] {
    MortiseState*& result = NotNull(state, "state");
    result = new MortiseState{NotNull(session, "session").session, SessionOf(session).NewState()};
  });
}

MortiseStatus* MortiseSessionState(const MortiseSession* session, MortiseState** state) {
  return Guarded([&] {
    MortiseState*& result = NotNull(state, "state");
    result = new MortiseState{NotNull(session, "session").session, SessionOf(session).own_state()};
  });
}

void MortiseStateRelease(MortiseState* state) { delete state; }

void MortiseStateReset(MortiseState* state) { state->state->Reset(); }

int32_t MortiseStateIsLost(MortiseState* state) { return state->state->IsLost() ? 1 : 0; }

MortiseStatus* MortiseStateGet(MortiseState* state, const char* input, MortiseTensor** tensor) {
  return Guarded([&] {
    MortiseTensor*& result = NotNull(tensor, "tensor");
    result = new MortiseTensor(NotNull(state, "state").state->Get(&NotNull(input, "input")));
  });
}

MortiseStatus* MortiseStateSet(MortiseState* state, const char* input, const MortiseTensor* tensor) {
  return Guarded(
      [&] { NotNull(state, "state").state->Set(&NotNull(input, "input"), NotNull(tensor, "tensor").placed.OnHost()); });
}
