// The row kernels (kernels/rows/README.md) built for 8 lanes per row. A whole warp would be half idle on the
// typical 15 actions, and would spend five shuffles on one row's sum where these spend three on four rows'.
#pragma once

#include "kernels/acer.h"
#include "kernels/replay.h"

namespace acerlab::kernels::cuda {

// Each function queues its op if the op has many short rows, and returns whether it did.
bool launch_on_short_rows(Stream stream, const GatherTurns& op);
bool launch_on_short_rows(Stream stream, const AssessTurns& op);
bool launch_on_short_rows(Stream stream, const AcerCotangents& op);

}  // namespace acerlab::kernels::cuda
