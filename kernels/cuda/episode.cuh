// Plays one episode in one thread block, for any environment that a single thread can step. That is a World:
//
//   struct World {
//     using State = ...;  // plain data
//     __device__ void start(State*, EpisodeKey, StepBuffers);
//     __device__ void step(State&, Action, StepBuffers) const;
//     __device__ void stop(const State&, EpisodeKey) const;  // optional: keeps an episode for a later launch
//   };
//
// A Team of warps (team.cuh) runs the agent. One more thread runs the World, alone in its warp so that it can
// safely call non-inlined functions (docs/kernels.md). The two communicate through shared memory.
#pragma once

#include <cstddef>
#include <new>

#include "kernels/cuda/shared_tile.cuh"
#include "kernels/rollout.h"
#include "kernels/rows/acting-inl.h"
#include "kernels/rows/replay-inl.h"

ACERLAB_LANES_BEGIN

/// The fixed-size part of an episode's shared memory.
struct Exchange {
  Action action;
  Turn turn;
  int counts[2];
  Outcome outcome;
};

template <class World>
inline constexpr bool kFitsRollouts =
    // NOLINTNEXTLINE(readability-redundant-typename): within sizeof it is needed
    sizeof(World) + sizeof(typename World::State) + sizeof(Exchange) <= Rollout::kWorldBytes;

template <class Team>
class Episode {
 public:
  /// `arrays` points to `layout.size` floats of shared memory.
  __device__ Episode(const Rollout& op, const Rollout::Layout& layout, Exchange& fixed, float* arrays,
                     int learner)
      : op_(op), layout_(layout), fixed_(fixed), arrays_(arrays), learner_(learner) {}

  __device__ static bool runs_world() { return threadIdx.x == Team::kSize; }

  /// Runs the environment for `rows` consecutive episodes. It starts each as soon as the previous one ends,
  /// so that the reset overlaps whatever the agent does between episodes.
  template <class World>
  __device__ __forceinline__ void play_as_world(const World& given, int first_row, int rows) const {
    using State = World::State;
    static_assert(kFitsRollouts<World>);
    ACERLAB_SHARED(std::byte[sizeof(World)], world_bytes);
    ACERLAB_SHARED(std::byte[sizeof(State)], state_bytes);
    World* const world = new (world_bytes) World(given);
    auto* const state = reinterpret_cast<State*>(state_bytes);
    const auto first = static_cast<std::uint32_t>(op_.first(learner_)) + first_row;
#pragma unroll 1
    for (int i = 0; i < rows; ++i) {
      const EpisodeKey key{op_.seeds(learner_), op_.purpose, first + i, learner_, first_row + i};
      world->start(state, key, buffers(0));
      take_turns([](int) {}, [&](int turn) { world->step(*state, fixed_.action, buffers(turn + 1)); },
                 [](int) {});
      if constexpr (requires { &World::stop; }) world->stop(*state, key);
    }
  }

  /// Runs the agent for one episode. `policy(buffers)` must write the logits to `head(0)` and `head(1)`,
  /// where the first group of lanes reads them.
  template <class Policy>
  __device__ __forceinline__ Tally play_as_agent(int row, Policy policy) const {
    const auto act = [&](int turn) {
      policy(buffers(turn));
      if (row_in_block() == 0) choose(row, turn);
      __syncwarp();
    };
    return take_turns(
        act, [](int) {}, [&](int turn) { remember(row, turn); });
  }

  __device__ float* head(int which) const { return arrays_ + layout_.heads[which]; }

  /// Runs the network of kernels/shared_network.h, as a policy for `play_as_agent`.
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
  /// Agent and environment both run this loop, so their barriers match. Each skips the other's stages.
  template <class Act, class Step, class Remember>
  __device__ __forceinline__ Tally take_turns(Act act, Step step, Remember remember) const {
    Tally tally{0, 0, 0, Status::kRunning};
    Team::meet_world();
#pragma unroll 1
    for (int turn = 0; turn < op_.horizon && tally.status == Status::kRunning; ++turn) {
      act(turn);
      Team::meet_world();
      step(turn);
      Team::meet_world();
      tally = tally.after(fixed_.outcome);
      remember(turn);
    }
    Team::meet_world();
    return tally;
  }

  /// Returns the buffers that hold the observation at the start of a turn.
  __device__ StepBuffers buffers(int turn) const {
    return {reinterpret_cast<Cell*>(arrays_ + layout_.cells[turn % 2]), &fixed_.counts[turn % 2],
            arrays_ + layout_.mask[turn % 2], &fixed_.outcome};
  }

  template <class Float>
  __device__ TurnViews<Float> views(int turn) const {
    const StepBuffers now = buffers(turn);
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

  /// Stores the turn. The last group of lanes does this while the first moves on to the next turn.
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
  Exchange& fixed_;
  float* arrays_;
  int learner_;
};

ACERLAB_LANES_END
