#pragma once

#include "planner/schedule.hpp"
#include "registry/store_set.hpp"

namespace mortise::host {

// Gives each block an offset in the one arena of its space, reusing what is dead, and writes the plan's steps,
// operands and arenas.
void PlanMemory(const StoreSet& stores, const Schedule& schedule, Plan& plan);

}  // namespace mortise::host
