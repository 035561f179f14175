// Runs whole training steps in one CUDA launch (docs/kernels.md, "The persistent kernel"). Each thread block
// trains one learner (one seed's agent), alternating episodes and updates without waiting for other blocks.
// An environment adds its own code and launches the kernel through kernels/cuda/persistent.cuh.
#pragma once

#include <optional>

#include "kernels/acer.h"
#include "kernels/adam.h"
#include "kernels/rollout.h"

namespace acerlab::kernels {

/// Replaces all the ops of a training step, for ACER without a trust region on shared_network.h's network.
struct PersistentTraining {
  /// The agent's threads; one more runs the environment. Two 8-warp blocks then get 128 registers per thread.
  static constexpr int kThreads = 224;
  static constexpr int kLanes = 16;  ///< threads per turn, so a tile has at most kThreads / kLanes turns

  /// The offsets of a block's arrays in its shared memory, in floats.
  struct Layout {
    /// The offsets within one turn's workspace, which starts with the header of the turn's replay record.
    struct OfTurn {
      int q_cell;
      int policy, q, pi_summary, d_policy;
      int payload_policy, payload_q, pi_payload, d_payload_policy, d_payload_q, samples;
      int size;
    };

    int gradient;  ///< the weights are at 0
    int moments;   ///< Adam's moments, or 0 if they do not fit and stay in global memory
    int fixed, activations, episode, has_payload, diagnostics;
    int draws, segments, chosen;
    int window, window_order, window_turns;  ///< a ring of Assessed, its index table, and its length
    int turns;
    OfTurn of_turn;
    int size;
  };

  /// The scalars that a block keeps in shared memory.
  struct Fixed {
    std::uint64_t seed;
    AcerScalars scalars;
    int batches;                    ///< the number of batches drawn so far
    int drawn, rows, payload_rows;  ///< the current batch's sizes, as in DrawEpisodes
  };

  /// Retrace's inputs and output for one turn.
  struct Assessed {
    Assessment assessment;
    float reward, acted, target;
  };

  struct Plan {
    cuda::TilePlan tile;
    Layout layout;
    /// The most steps per launch. More would keep Ctrl-C, an evaluation or the display's watchdog waiting.
    int most_steps;
  };
  /// Returns nullopt if a learner does not fit in a block on this GPU, or one step is too long for a launch.
  ACERLAB_CUDA_LINKAGE std::optional<Plan> plan(Stream stream) const;

  int learners() const { return scalars.learners; }

  Rollout agent;  ///< its `scores` are unused
  int steps, episodes_per_step, updates_per_step, batch_episodes;
  Trace trace;
  In<AcerScalars> scalars;
  AdamStep adam;                    ///< its `gradient` is unused
  Out<int> committed, batches;      ///< episodes stored (also `agent.first`) and batches drawn
  Out<std::uint64_t> turns_played;  ///< environment steps
  Out<float> diagnostics;           ///< the `sums` of AddDiagnostics
  int others = 0;                   ///< the number of learners that other streams train on this GPU
};

}  // namespace acerlab::kernels
