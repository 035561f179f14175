// The kernel of PersistentTraining (kernels/persistent.h), for a World as defined in episode.cuh. This header
// sets ACERLAB_ROW_LANES, so it needs a translation unit of its own.
#pragma once

#define ACERLAB_ROW_LANES 16
#include "kernels/cuda/episode.cuh"
#include "kernels/cuda/persistent_update.cuh"

ACERLAB_LANES_BEGIN

static_assert(kLanes == PersistentTraining::kLanes);

// One block per learner. Its weights and gradient stay in shared memory for all the steps; replay stays in
// global memory, as do Adam's moments if they do not fit. Latency-bound: by the environment's single thread
// while it plays, and by the chain of small products while it updates.
template <class World>
__global__ void __launch_bounds__(PersistentTraining::kThreads + 1, 2)
    persistent_kernel(const __grid_constant__ PersistentTraining op,
                      const __grid_constant__ PersistentTraining::Plan plan,
                      const __grid_constant__ Rollout::Layout layout, const __grid_constant__ World world) {
  using Learners = Team<PersistentTraining::kThreads>;
  ACERLAB_SHARED(Exchange, episode_state);
  ACERLAB_DYNAMIC_SHARED(float, memory);
  const auto learner = static_cast<int>(blockIdx.x);
  const Episode<Learners> episode(op.agent, layout, episode_state, memory + plan.layout.episode, learner);
  if (episode.runs_world()) return episode.play_as_world(world, 0, op.steps * op.episodes_per_step);

  const PersistentUpdate<Learners> update(op, plan, memory, learner);
  const int first = op.committed(learner);
  int played = 0, turns = 0;
#pragma unroll 1
  for (int step = 0; step < op.steps; ++step) {
#pragma unroll 1
    for (int i = 0; i < op.episodes_per_step; ++i) {
      const Tally tally = episode.play_as_agent(played++, [&](const StepBuffers& now) {
        episode.run_shared(update.tile(), update.weights(), now);
      });
      turns += static_cast<int>(tally.turns);
    }
#pragma unroll 1
    for (int i = 0; i < op.updates_per_step; ++i) update.run(first + played);
  }
  update.finish();
  if (threadIdx.x != 0) return;
  op.committed(learner) = first + played;
  op.turns_played(learner) += turns;
}

/// `op.plan` must succeed on this GPU, and `op.steps` must be between 1 and the plan's `most_steps`.
template <class World>
void launch_persistent(Stream stream, const PersistentTraining& op, const World& world) {
  const PersistentTraining::Plan plan = op.plan(stream).value();
  const Grid grid{dim3(op.learners()), dim3(PersistentTraining::kThreads + 1),
                  sizeof(float) * plan.layout.size};
  launch(stream, grid, persistent_kernel<World>, op, plan, op.agent.layout(), world);
}

ACERLAB_LANES_END
