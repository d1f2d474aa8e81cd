#include "ops/domains.hpp"

namespace mortise::host {

OpDefs MicrosoftFusedOps() { return {}; }

}  // namespace mortise::host
