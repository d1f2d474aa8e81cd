#include "ops/domains.hpp"

namespace mortise::host {

OpDefs UnofficialOps() { return {}; }

}  // namespace mortise::host
