#pragma once

#include "compiler/observer.hpp"

namespace mortise::host {

// Fails a run at the first of the user's nodes that makes a NaN or an infinity.
std::shared_ptr<Observer> MakeFiniteObserver();

}  // namespace mortise::host
