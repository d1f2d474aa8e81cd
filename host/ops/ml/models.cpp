#include "ops/domains.hpp"

namespace mortise::host {

OpDefs MlModelOps() { return {}; }

}  // namespace mortise::host
