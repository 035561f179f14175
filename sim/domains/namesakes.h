// Namesakes are rows of a domain's table that share a name.
#pragma once

#include "sim/domains/domain.h"

namespace acerlab::sim {

/// Gives each namesake a unique name, such as "copper lodge (seafront)", from the few cells that best tell
/// them apart, plus a number if needed. The shared name still matches all of them. Returns false if all names
/// were already unique.
bool tell_namesakes_apart(Domain& domain);

}  // namespace acerlab::sim
