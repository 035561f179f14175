// The row kernels again, on a quarter of a warp a row. A whole warp would leave half its lanes idle on the
// thesis' 15 actions, and spend five shuffles on each sum where these spend three for four rows.
#pragma once

#include "kernels/acer.h"
#include "kernels/replay.h"

namespace acerlab::kernels::cuda {

// Each queues its op if the op's rows are short and many, and says whether it did.
bool launch_on_short_rows(Stream stream, const GatherTurns& op);
bool launch_on_short_rows(Stream stream, const AssessTurns& op);
bool launch_on_short_rows(Stream stream, const AcerCotangents& op);

}  // namespace acerlab::kernels::cuda
