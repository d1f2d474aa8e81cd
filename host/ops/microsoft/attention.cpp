#include "ops/domains.hpp"

namespace mortise::host {

OpDefs MicrosoftAttentionOps() { return {}; }

}  // namespace mortise::host
