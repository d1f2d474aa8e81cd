#include "ops/domains.hpp"

namespace mortise::host {

OpDefs MicrosoftQuantizedOps() { return {}; }

}  // namespace mortise::host
