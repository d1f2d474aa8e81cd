#include "ops/domains.hpp"

namespace mortise::host {

OpDefs MicrosoftBlockQuantizedOps() { return {}; }

}  // namespace mortise::host
