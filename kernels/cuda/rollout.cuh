// Whole episodes in one launch, for any environment that can step one of them on a thread. That is a World:
//
//   struct World {
//     using State = ...;  // plain data
//     __device__ void start(State*, std::uint64_t seed, Purpose, std::uint32_t episode, Observed);
//     __device__ void step(State&, Action, Observed) const;
//   };
#pragma once

#include <cstddef>
#include <new>

#include "kernels/cuda/block.cuh"
#include "kernels/rollout.h"
#include "kernels/rows/acting-inl.h"
#include "kernels/rows/replay-inl.h"
#include "kernels/rows/shared_network-inl.h"

namespace acerlab::kernels::cuda {

/// The threads that run the agent. One more runs the world, alone in its warp, where it is safe to call a
/// function that is not inlined (docs/kernels.md).
inline constexpr int kAgentThreads = 3 * kWarp;

/// The agent's side of one episode. All the block's threads make each call.
class RolloutAgent {
 public:
  /// The part of its shared memory that has one size.
  struct Fixed {
    float4 partial_sums[kAgentThreads];
    Action action;
    Turn turn;
    int counts[2];
    Outcome outcome;
  };

  __device__ RolloutAgent(const Rollout& op, const Rollout::Layout& layout, Fixed& fixed, float* arrays)
      : op_(op), layout_(layout), fixed_(fixed), arrays_(arrays) {}

  __device__ static int learner() { return static_cast<int>(blockIdx.y); }
  __device__ static int row() { return static_cast<int>(blockIdx.x); }

  /// What is seen at the start of a turn.
  __device__ Observed observed(int turn) const {
    return {reinterpret_cast<Cell*>(arrays_ + layout_.cells[turn % 2]), &fixed_.counts[turn % 2],
            arrays_ + layout_.mask[turn % 2], &fixed_.outcome};
  }

  /// Leaves the action in `Fixed`, for all threads to read.
  template <bool kShared>
  __device__ __forceinline__ void act(int turn) const {
    const Observed now = observed(turn);
    kShared ? run_shared(now) : run_flat(now);
    if (threadIdx.x < kWarp) {
      const TurnViews<float> played = views<float>(turn);
      const ChooseActions choice{op_.space,
                                 {.policy = only<const float>(arrays_ + layout_.heads[0]),
                                  .payload_policy = only<const float>(arrays_ + layout_.heads[1])},
                                 only<const float>(now.mask),
                                 op_.exploration,
                                 op_.seeds,
                                 op_.first,
                                 turn,
                                 only(&fixed_.action),
                                 played.turns,
                                 played.mu_summary,
                                 played.mu_payload};
      choose_action(choice, learner(), row());
    }
    __syncthreads();
  }

  /// After the world's step.
  __device__ __forceinline__ void remember(int turn) const {
    if (threadIdx.x == 0 && op_.taken) *op_.taken.row(learner(), row(), turn) = fixed_.action;
    if (threadIdx.x >= kWarp || !op_.slots) return;
    const Observed next = observed(turn + 1);
    const StoreTurn store{op_.space,
                          op_.first,
                          turn,
                          {},
                          views<const float>(turn),
                          only<const Outcome>(&fixed_.outcome),
                          {only<const Cell>(next.cells), only<const int>(next.count),
                           only<const float>(next.mask, op_.space.summaries())},
                          op_.memory,
                          op_.slots};
    store_turn(store, learner(), row());
  }

 private:
  /// A view in which every row of every learner is this one, so that the row kernels run on shared memory.
  template <class T>
  __device__ static View<T> only(T* data, int cols = 1) {
    return {.data = data, .cols = cols};
  }

  /// The turn that is being played.
  template <class Float>
  __device__ TurnViews<Float> views(int turn) const {
    const Observed now = observed(turn);
    const auto if_kept = [](const auto& in_replay, auto* data) { return in_replay ? data : nullptr; };
    return {{now.cells},
            {now.count},
            only<Float>(now.mask, op_.space.summaries()),
            {if_kept(op_.slots, &fixed_.turn)},
            {if_kept(op_.memory.mu_summary, arrays_ + layout_.mu_summary)},
            {if_kept(op_.memory.mu_payload, arrays_ + layout_.mu_payload)}};
  }

  __device__ __forceinline__ void run_flat(const Observed& now) const {
    const Topology& net = op_.net;
    apply(
        net.trunk[0], *now.count, [&](int i) { return now.cells[i]; }, true, hidden(0));
#pragma unroll 1
    for (int i = 0; i < net.dense_count(); ++i) {
      const int head = i - (net.depth - 1);
      const float* x = hidden(std::min(i, net.depth - 1));
      apply(
          net.dense(i), net.dense(i).in,
          [x](int input) {
            return Cell{input, x[input]};
          },
          head < 0, head < 0 ? hidden(i + 1) : arrays_ + layout_.heads[head]);
    }
  }

  __device__ __forceinline__ void run_shared(const Observed& now) const {
    const SharedTile<ThreadBlock<kAgentThreads>> pass(
        op_.shared, layout_.workspace, arrays_ + layout_.activations, op_.weights.row(learner(), 0));
    const RowTile tile{0, 0, 0, 1};
    const auto head = [&](int i, int cols) {
      return View<float>{.data = arrays_ + layout_.heads[i], .channels = 1, .rows = 1, .cols = cols};
    };
    const View<float> summary = head(0, op_.shared.summaries()), payload = head(1, op_.shared.nodes);
    pass.forward(tile, only<const Cell>(now.cells), only<const int>(now.count));
    pass.write(tile, op_.acts_on_q ? HeadViews<float>{.q = summary, .payload_q = payload}
                                   : HeadViews<float>{.policy = summary, .payload_policy = payload});
  }

  __device__ float* hidden(int layer) const { return arrays_ + layout_.hidden[layer % 2]; }

  /// One row through a layer, from `count` cells. A thread takes four columns, and where the layer is narrow
  /// only a share of the cells.
  template <class CellAt>
  __device__ __forceinline__ void apply(const Layer& layer, int count, CellAt cell_at, bool rectify,
                                        float* out) const {
    constexpr int kMostShares = 8, kInFlight = 8;
    const int thread = static_cast<int>(threadIdx.x);
    const int fours = layer.stride() / 4;
    const auto* weights = reinterpret_cast<const float4*>(layer.weights(op_.weights.row(learner(), 0)).data);
#pragma unroll 1
    for (int first = 0; first < fours; first += kAgentThreads) {
      const int span = std::min(fours - first, int{kAgentThreads});
      const int shares = std::min(kAgentThreads / span, int{kMostShares});
      if (thread < shares * span) {
        const int share = thread / span;
        const float4* const column = weights + (first + thread % span);
        float4 sum = share == 0 ? __ldg(column + layer.in * fours) : make_float4(0, 0, 0, 0);  // the biases
#pragma unroll 1
        for (int next = share; next < count; next += kInFlight * shares) {
#pragma unroll
          for (int i = next, n = 0; n < kInFlight; ++n, i += shares) {
            Cell x = cell_at(std::min(i, count - 1));  // with no branch, so that the loads overlap
            if (i >= count) x.value = 0;
            const float4 w = __ldg(column + static_cast<unsigned>(x.index * fours));
            sum = make_float4(fmaf(x.value, w.x, sum.x), fmaf(x.value, w.y, sum.y), fmaf(x.value, w.z, sum.z),
                              fmaf(x.value, w.w, sum.w));
          }
        }
        fixed_.partial_sums[thread] = sum;
      }
      __syncthreads();
      for (int col = thread; col < 4 * span && thread < kAgentThreads; col += kAgentThreads) {
        float total = 0;
        for (int share = 0; share < shares; ++share)
          total += reinterpret_cast<const float*>(fixed_.partial_sums)[4 * span * share + col];
        out[4 * first + col] = rectify ? relu(total) : total;
      }
      __syncthreads();
    }
  }

  const Rollout& op_;
  const Rollout::Layout& layout_;
  Fixed& fixed_;
  float* arrays_;
};

// A block plays one episode from start to end. Its state and all that passes between the parts of a turn live
// in shared memory, and weights and tables stay in L1, which a launch for each part would empty. Bound by the
// latency of the world's one thread.
template <class World, bool kShared>
__global__ void __launch_bounds__(kAgentThreads + 1, 4)
    rollout_kernel(const __grid_constant__ Rollout op, const __grid_constant__ Rollout::Layout layout,
                   const __grid_constant__ World given) {
  using State = World::State;
  static_assert(sizeof(World) + sizeof(State) <= Rollout::kWorldBytes);
  ACERLAB_SHARED(std::byte[sizeof(World)], world_bytes);
  ACERLAB_SHARED(std::byte[sizeof(State)], state_bytes);
  ACERLAB_SHARED(RolloutAgent::Fixed, fixed);
  ACERLAB_DYNAMIC_SHARED(float, arrays);
  const RolloutAgent agent(op, layout, fixed, arrays);
  const int learner = RolloutAgent::learner();
  const int row = RolloutAgent::row();
  const bool runs_world = threadIdx.x == kAgentThreads;
  auto* const world = reinterpret_cast<World*>(world_bytes);
  auto* const state = reinterpret_cast<State*>(state_bytes);

  if (runs_world) {
    new (world) World(given);
    world->start(state, op.seeds(learner), op.purpose, static_cast<std::uint32_t>(op.first(learner)) + row,
                 agent.observed(0));
  }
  __syncthreads();
  Score score{0, 0, 0, Status::kRunning};
#pragma unroll 1
  for (int turn = 0; turn < op.horizon && score.status == Status::kRunning; ++turn) {
    agent.act<kShared>(turn);
    if (runs_world) world->step(*state, fixed.action, agent.observed(turn + 1));
    __syncthreads();
    score = score.after(fixed.outcome);
    agent.remember(turn);
  }
  if (threadIdx.x == 0) op.scores(learner, row) = score;
}

/// The rollout must fit.
template <class World>
void launch_rollout(Stream stream, const Rollout& op, const World& world) {
  const Rollout::Layout layout = op.layout();
  const Grid grid{dim3(op.scores.rows, op.scores.learners), dim3(kAgentThreads + 1),
                  sizeof(float) * layout.size};
  launch(stream, grid, op.shared.nodes > 0 ? rollout_kernel<World, true> : rollout_kernel<World, false>, op,
         layout, world);
}

}  // namespace acerlab::kernels::cuda
