// One episode in one block, for any environment that can step an episode on a thread. That is a World:
//
//   struct World {
//     using State = ...;  // plain data
//     __device__ void start(State*, std::uint64_t seed, Purpose, std::uint32_t episode, StepBuffers);
//     __device__ void step(State&, Action, StepBuffers) const;
//   };
//
// A team of warps is the agent. One more thread runs the world, alone in its warp, where it is safe to call a
// function that is not inlined (docs/kernels.md). All that passes between them is in shared memory.
#pragma once

#include <cstddef>
#include <new>

#include "kernels/cuda/shared_tile.cuh"
#include "kernels/rollout.h"
#include "kernels/rows/acting-inl.h"
#include "kernels/rows/replay-inl.h"

ACERLAB_LANES_BEGIN

template <class Team>
class Episode {
 public:
  /// The part of its shared memory that has one size.
  struct Fixed {
    Action action;
    Turn turn;
    int counts[2];
    Outcome outcome;
  };

  /// `arrays` has the layout's size.
  __device__ Episode(const Rollout& op, const Rollout::Layout& layout, Fixed& fixed, float* arrays,
                     int learner)
      : op_(op), layout_(layout), fixed_(fixed), arrays_(arrays), learner_(learner) {}

  __device__ static bool runs_world() { return threadIdx.x == Team::kSize; }

  /// The world's side of the episodes in these rows of the rollout. It starts each as soon as the last is
  /// over, so that overlaps whatever the agent does between them.
  template <class World>
  __device__ __forceinline__ void play_as_world(const World& given, int first_row, int rows) const {
    using State = World::State;
    static_assert(sizeof(World) + sizeof(State) + sizeof(Fixed) <= Rollout::kWorldBytes);
    ACERLAB_SHARED(std::byte[sizeof(World)], world_bytes);
    ACERLAB_SHARED(std::byte[sizeof(State)], state_bytes);
    World* const world = new (world_bytes) World(given);
    auto* const state = reinterpret_cast<State*>(state_bytes);
    const auto first = static_cast<std::uint32_t>(op_.first(learner_)) + first_row;
#pragma unroll 1
    for (int i = 0; i < rows; ++i) {
      world->start(state, op_.seeds(learner_), op_.purpose, first + i, observed(0));
      take_turns([](int) {}, [&](int turn) { world->step(*state, fixed_.action, observed(turn + 1)); },
                 [](int) {});
    }
  }

  /// The agent's side of one episode. `policy(observed)` leaves the logits in `head(0)` and `head(1)`, for
  /// the first set of lanes to read.
  template <class Policy>
  __device__ __forceinline__ Tally play_as_agent(int row, Policy policy) const {
    const auto act = [&](int turn) {
      policy(observed(turn));
      if (row_in_block() == 0) choose(row, turn);
    };
    return take_turns(
        act, [](int) {}, [&](int turn) { remember(row, turn); });
  }

  __device__ float* head(int which) const { return arrays_ + layout_.heads[which]; }

  /// A policy for `play_as_agent`.
  __device__ __forceinline__ void run_shared(const SharedTile<Team>& tile, const float* weights,
                                             const StepBuffers& now) const {
    if (row_in_block() == 0) tile.spread(0, now.cells, *now.count);
    tile.template forward<1>(1, weights);
    if (row_in_block() != 0) return;
    const View<float> summary = one_row(head(0), op_.shared.summaries());
    const View<float> payload = one_row(head(1), op_.shared.nodes);
    tile.write_heads(0, {op_.acts_on_q ? HeadViews<float>{.q = summary, .payload_q = payload}
                                       : HeadViews<float>{.policy = summary, .payload_policy = payload},
                         0, 0});
    sync_lanes();
  }

 private:
  /// Both sides follow this, and so meet at the same barriers. Each leaves the other's parts empty.
  template <class Act, class Step, class Remember>
  __device__ __forceinline__ Tally take_turns(Act act, Step step, Remember remember) const {
    Tally score{0, 0, 0, Status::kRunning};
    Team::meet_world();
#pragma unroll 1
    for (int turn = 0; turn < op_.horizon && score.status == Status::kRunning; ++turn) {
      act(turn);
      Team::meet_world();
      step(turn);
      Team::meet_world();
      score = score.after(fixed_.outcome);
      remember(turn);
    }
    Team::meet_world();
    return score;
  }

  /// What is seen at the start of a turn.
  __device__ StepBuffers observed(int turn) const {
    return {reinterpret_cast<Cell*>(arrays_ + layout_.cells[turn % 2]), &fixed_.counts[turn % 2],
            arrays_ + layout_.mask[turn % 2], &fixed_.outcome};
  }

  /// The turn that is being played.
  template <class Float>
  __device__ TurnViews<Float> views(int turn) const {
    const StepBuffers now = observed(turn);
    const auto if_stored = [](bool stored, auto* data) { return stored ? data : nullptr; };
    return {{now.cells},
            {now.count},
            one_row<Float>(now.mask, op_.space.summaries()),
            {if_stored(static_cast<bool>(op_.memory), &fixed_.turn)},
            {if_stored(op_.memory.layout.mu_summary > 0, arrays_ + layout_.mu_summary)},
            {if_stored(op_.memory.layout.mu_payload > 0, arrays_ + layout_.mu_payload)}};
  }

  __device__ __forceinline__ void choose(int row, int turn) const {
    const TurnViews<float> played = views<float>(turn);
    const ChooseActions choice{
        op_.space,
        {.policy = one_row<const float>(head(0)), .payload_policy = one_row<const float>(head(1))},
        one_row<const float>(played.mask.data),
        op_.exploration,
        op_.seeds,
        op_.first,
        turn,
        one_row(&fixed_.action),
        played.turns,
        played.mu_summary,
        played.mu_payload};
    choose_action(choice, learner_, row);
  }

  /// The last set of lanes does this, while the first goes on to the next turn.
  __device__ __forceinline__ void remember(int row, int turn) const {
    if (row_in_block() != Team::kRows - 1) return;
    if (op_.taken && leads()) *op_.taken.row(learner_, row, turn) = fixed_.action;
    if (!op_.memory) return;
    const TurnViews<const float> next = views<const float>(turn + 1);
    const StoreTurn store{op_.space,
                          op_.first,
                          turn,
                          {},
                          views<const float>(turn),
                          one_row<const Outcome>(&fixed_.outcome),
                          {next.cells, next.counts, next.mask},
                          op_.memory};
    store_turn(store, learner_, row);
  }

  const Rollout& op_;
  const Rollout::Layout& layout_;
  Fixed& fixed_;
  float* arrays_;
  int learner_;
};

ACERLAB_LANES_END
