#include "kernels/replay.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/replay.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/replay-inl.h"

ACERLAB_LANES_BEGIN

/// The replay buffer is far larger than L2, so each episode is prefetched well before it is copied.
HWY_INLINE void prefetch_episode(const GatherTurns& op, int learner, int i) {
  if (i >= op.segments.live_rows(learner)) return;
  const int slot = op.draws(learner, i).slot;
  const Stored stored = op.memory.slots(learner, slot);
  const Word* const ring = op.memory.ring_of(learner, slot);
  __builtin_prefetch(op.memory.offsets.row(learner, slot));
  for (int word = stored.begin; word < stored.end; word += 64 / sizeof(Word)) __builtin_prefetch(ring + word);
}

/// Takes the op by value: stores cannot alias a local copy, so the compiler keeps its strides in registers.
HWY_FLATTEN void gather_turns(const GatherTurns op) {
  constexpr int kAhead = 3;
  for_each_row(op.segments, [&](int learner, int i) {
    for (int ahead = i == 0 ? 1 : kAhead; ahead <= kAhead; ++ahead) prefetch_episode(op, learner, i + ahead);
    const Segment segment = op.segments(learner, i);
    for (int t = 0; t < segment.end - segment.begin; ++t) gather_turn(op, learner, i, t);
  });
}

ACERLAB_LANES_END

ACERLAB_ON_CPU(StoreTurn, store_turns)
ACERLAB_ON_CPU(GatherTurns, gather_turns)

#if HWY_ONCE
namespace acerlab::kernels {

void DrawEpisodes::on_cpu() const {
  for (int learner = 0; learner < draws.learners; ++learner) {
    const int stored = std::min(episodes(learner), slots.rows);
    const int count = std::min(stored, draws.rows);
    const Draw* earlier = draws.row(learner, 0);
    Stored total{0, 0};
    for (int i = 0; i < count; ++i) {
      int slot = candidate(learner, i, count, stored);
      if (count < stored &&
          std::any_of(earlier, earlier + i, [slot](Draw draw) { return draw.slot == slot; })) {
        slot = stored - count + i;
      }
      place(learner, i, slot, total);
      total.rows += slots(learner, slot).rows;
      total.payload_rows += slots(learner, slot).payload_rows;
    }
    finish(learner, count, total);
  }
}

}  // namespace acerlab::kernels
#endif
