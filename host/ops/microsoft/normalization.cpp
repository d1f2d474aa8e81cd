#include "ops/domains.hpp"

namespace mortise::host {

OpDefs MicrosoftNormalizationOps() { return {}; }

}  // namespace mortise::host
