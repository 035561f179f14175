// The kernel of Rollout (kernels/rollout.h): whole episodes in one launch, for a World of episode.cuh.
#pragma once

#include "kernels/cuda/episode.cuh"

ACERLAB_LANES_BEGIN

/// Runs the network of kernels/network.h on one observation, with its weights in global memory.
template <class Team>
class FlatPolicy {
 public:
  __device__ FlatPolicy(const Topology& net, const Rollout::Layout& layout, const float* weights,
                        float* arrays)
      : net_(net), layout_(layout), weights_(weights), arrays_(arrays) {}

  __device__ __forceinline__ void operator()(const StepBuffers& now) const {
    apply(
        net_.trunk[0], *now.count, [&](int i) { return now.cells[i]; }, true, hidden(0));
#pragma unroll 1
    for (int i = 0; i < net_.dense_count(); ++i) {
      const int head = i - (net_.depth - 1);
      const float* x = hidden(std::min(i, net_.depth - 1));
      apply(
          net_.dense(i), net_.dense(i).in,
          [x](int input) {
            return Cell{input, x[input]};
          },
          head < 0, head < 0 ? hidden(i + 1) : arrays_ + layout_.heads[head]);
    }
  }

 private:
  __device__ float* hidden(int layer) const { return arrays_ + layout_.hidden[layer % 2]; }
  __device__ static float4* partial_sums() {
    ACERLAB_SHARED(float4[Team::kSize], sums);
    return sums;
  }

  /// Applies a layer to `count` inputs. Each thread takes four columns, and spare threads split the inputs.
  template <class CellAt>
  __device__ __forceinline__ void apply(const Layer& layer, int count, CellAt cell_at, bool rectify,
                                        float* out) const {
    constexpr int kMostShares = 8, kInFlight = 8;
    const int thread = static_cast<int>(threadIdx.x);
    const int fours = layer.stride() / 4;
    const auto* weights = reinterpret_cast<const float4*>(layer.weights(weights_).data);
#pragma unroll 1
    for (int first = 0; first < fours; first += Team::kSize) {
      const int span = std::min(fours - first, int{Team::kSize});
      const int shares = std::min(Team::kSize / span, int{kMostShares});
      if (thread < shares * span) {
        const int share = thread / span;
        const float4* const column = weights + (first + thread % span);
        float4 sum = share == 0 ? __ldg(column + layer.in * fours) : make_float4(0, 0, 0, 0);  // the biases
#pragma unroll 1
        for (int next = share; next < count; next += kInFlight * shares) {
#pragma unroll
          for (int i = next, n = 0; n < kInFlight; ++n, i += shares) {
            Cell x = cell_at(std::min(i, count - 1));  // branch-free, so that the loads overlap
            if (i >= count) x.value = 0;
            const float4 w = __ldg(column + static_cast<unsigned>(x.index * fours));
            sum = make_float4(fmaf(x.value, w.x, sum.x), fmaf(x.value, w.y, sum.y), fmaf(x.value, w.z, sum.z),
                              fmaf(x.value, w.w, sum.w));
          }
        }
        partial_sums()[thread] = sum;
      }
      Team::sync();
      Team::for_each(4 * span, [&](int col) {
        float total = 0;
        for (int share = 0; share < shares; ++share)
          total += reinterpret_cast<const float*>(partial_sums())[4 * span * share + col];
        out[4 * first + col] = rectify ? relu(total) : total;
      });
      Team::sync();
    }
  }

  const Topology& net_;
  const Rollout::Layout& layout_;
  const float* weights_;
  float* arrays_;
};

/// The network of shared_network.h is cheap. Giving it one warp lets twice as many episodes run at once.
template <bool kShared>
using RolloutTeam = Team<kShared ? kWarp : 3 * kWarp>;

// One block plays one whole episode. Weights and environment data stay in L1, which separate launches for
// each stage of a turn would flush. Bound by the latency of the environment's single thread.
template <class World, bool kShared>
__global__ void __launch_bounds__(RolloutTeam<kShared>::kSize + 1, kShared ? 8 : 4)
    rollout_kernel(const __grid_constant__ Rollout op, const __grid_constant__ Rollout::Layout layout,
                   const __grid_constant__ TilePlan plan, const __grid_constant__ World world) {
  using Team = RolloutTeam<kShared>;
  ACERLAB_SHARED(Exchange, fixed);
  ACERLAB_DYNAMIC_SHARED(float, arrays);
  const auto learner = static_cast<int>(blockIdx.y), row = static_cast<int>(blockIdx.x);
  const Episode<Team> episode(op, layout, fixed, arrays, learner);
  if (episode.runs_world()) return episode.play_as_world(world, row, 1);

  const float* const weights = op.weights.row(learner, 0);
  const Tally tally = episode.play_as_agent(row, [&](const StepBuffers& now) {
    if constexpr (kShared) {
      episode.run_shared({op.shared, plan, arrays + layout.size}, weights, now);
    } else {
      FlatPolicy<Team>(op.net, layout, weights, arrays)(now);
    }
  });
  if (threadIdx.x == 0) op.scores(learner, row) = tally;
}

/// Requires `op.fits()`. `kShared` says whether `op` has the shared network, and `plan` is its `tile_plan()`.
template <bool kShared, class World>
void launch_rollout(Stream stream, const Rollout& op, const TilePlan& plan, const World& world) {
  const Rollout::Layout layout = op.layout();
  const Grid grid{dim3(op.scores.rows, op.scores.learners), dim3(RolloutTeam<kShared>::kSize + 1),
                  sizeof(float) * (layout.size + plan.size)};
  launch(stream, grid, rollout_kernel<World, kShared>, op, layout, plan, world);
}

ACERLAB_LANES_END
