// DrawEpisodes (kernels/replay.h) for one learner, run by one group of lanes (see lanes.cuh).
#pragma once

#include "kernels/cuda/lanes.cuh"
#include "kernels/replay.h"

ACERLAB_LANES_BEGIN

ACERLAB_LANES int running_total(int value) {
  for (int by = 1; by < kLanes; by *= 2) value += shift_up(value, by, 0);
  return value;
}

/// Draws all candidates in parallel into `chosen`, which is in shared memory. Collisions are then resolved
/// serially, with one warp vote per draw, and a prefix sum assigns the episodes' rows. Latency-bound.
ACERLAB_LANES void draw_episodes(const DrawEpisodes& op, int learner, int* chosen) {
  const int stored = std::min(op.episodes(learner), op.slots.rows);
  const int count = std::min(stored, op.draws.rows);
  for_each_index(count, [&](int i) { chosen[i] = op.candidate(learner, i, count, stored); });
  sync_lanes();

  for (int i = 1; i < count && count < stored; ++i) {
    bool taken = false;
    for_each_index(i, [&](int earlier) { taken |= chosen[earlier] == chosen[i]; });
    if (lanes_where(taken) == 0) continue;
    sync_lanes();
    if (leads()) chosen[i] = stored - count + i;
    sync_lanes();
  }

  const auto of_last_lane = [](int value) { return __shfl_sync(own_lanes(), value, kLanes - 1, kLanes); };
  Stored total{};
  for (int first = 0; first < count; first += kLanes) {
    const int i = first + lane();
    const Stored own = i < count ? op.slots(learner, chosen[i]) : Stored{};
    const Stored after{total.rows + running_total(own.rows),
                       total.payload_rows + running_total(own.payload_rows)};
    if (i < count)
      op.place(learner, i, chosen[i], {after.rows - own.rows, after.payload_rows - own.payload_rows});
    total = {of_last_lane(after.rows), of_last_lane(after.payload_rows)};
  }
  if (leads()) op.finish(learner, count, total);
}

ACERLAB_LANES_END
