#pragma once

#include "engine/graph/node.h"
#include "engine/work_meter.h"

namespace acerlab::graph {

/// Returns the FLOPs and bytes of a launch of instructions or products, on the rows that are live now. It
/// counts each array once however many nodes touch it, and does not count what stays in a tile.
kernels::Work work_of(const Launch& launch, const WorkMeter& meter);

}  // namespace acerlab::graph
