// Rows that share a name.
#pragma once

#include "sim/domains/domain.h"

namespace acerlab::sim {

/// Makes a venue of each such row, named as in "copper lodge (seafront)" after the few cells that best
/// tell them apart, and numbered if those do not. The shared name stays a value, which they all count as.
/// False if there are none.
bool tell_namesakes_apart(Domain& domain);

}  // namespace acerlab::sim
