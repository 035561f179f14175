// A world's CUDA kernels. In both, the thread that runs the world is alone in its warp, so the world's code
// may call whatever it likes (docs/kernels.md).
#pragma once

#include "kernels/cuda/rollout.cuh"
#include "worlds/rules.h"

namespace acerlab::worlds {

// One block of one thread for each episode. Latency-bound.
template <class World>
__global__ void __launch_bounds__(1) move_kernel(const __grid_constant__ Move move) {
  ACERLAB_SHARED(typename Rules<World>::Scratch, scratch);
  const auto learner = static_cast<int>(blockIdx.y), row = static_cast<int>(blockIdx.x);
  make_move(rules_of<World>(move, learner, row, scratch), move, learner, row);
}

template <class World>
void move_on_cuda(kernels::Stream stream, const Move& move) {
  const kernels::Out<Progress>& rows = move.batch.progress;
  kernels::cuda::launch(stream, {dim3(rows.rows, rows.learners), dim3(1)}, move_kernel<World>, move);
}

/// Adapts a world to kernels/cuda/episode.cuh. Its state is in shared memory for the length of a segment.
template <class World>
struct Segments {
  struct State {
    typename Rules<World>::Scratch scratch;
    World world;
    Progress progress;
    std::uint64_t seed;
  };

  __device__ void start(State* state, const kernels::EpisodeKey& key,
                        const kernels::StepBuffers& first) const {
    state->seed = key.seed;
    state->progress = batch.progress(key.learner, key.row);
    if (state->progress.status == kernels::Status::kRunning) new (&state->world) World(stored(key));
    rules(*state, first).start(key.episode);
  }
  __device__ void step(State& state, kernels::Action action, const kernels::StepBuffers& next) const {
    rules(state, next).step(action);
  }
  __device__ void stop(const State& state, const kernels::EpisodeKey& key) const {
    batch.progress(key.learner, key.row) = state.progress;
    new (&stored(key)) World(state.world);
  }

  __device__ World& stored(const kernels::EpisodeKey& key) const {
    return *reinterpret_cast<World*>(batch.states.row(key.learner, key.row));
  }
  __device__ Rules<World> rules(State& state, const kernels::StepBuffers& to) const {
    return {batch, state.seed, state.progress, state.world, state.scratch, to};
  }

  Batch batch;
};

template <class World>
void roll_out(kernels::Stream stream, const Batch& batch, const kernels::Rollout& agent) {
  kernels::cuda::launch_rollout</*kShared=*/false>(stream, agent, {}, Segments<World>{batch});
}

}  // namespace acerlab::worlds
