// Whole steps of training in one launch. A block is a learner: it plays an episode, makes its updates, and
// goes on to the next, so it never waits for another learner. An environment adds its own side, and launches
// both with kernels/cuda/persistent.cuh.
#pragma once

#include <optional>

#include "kernels/acer.h"
#include "kernels/adam.h"
#include "kernels/rollout.h"

namespace acerlab::kernels {

/// It does what the ops of a step would do, for ACER on the shared network with no trust region.
struct PersistentTraining {
  /// Those that learn. One more runs the environment. Two blocks of eight warps then leave each thread 128
  /// registers.
  static constexpr int kThreads = 224;
  static constexpr int kLanes = 16;  ///< of each turn, so that a tile has kThreads / kLanes turns at most

  /// The offsets of a block's arrays in its shared memory, in floats.
  struct Layout {
    /// What a turn of a tile has to itself. Its record's header comes first.
    struct OfTurn {
      int q_cell;
      int policy, q, pi_summary, d_policy;
      int payload_policy, payload_q, pi_payload, d_payload_policy, d_payload_q, samples;
      int size;
    };

    int gradient;  ///< the weights are at 0
    int moments;   ///< or 0 if there is no room for them
    int fixed, activations, episode, has_payload, diagnostics;
    int draws, segments, chosen;
    int window, window_order,
        window_turns;  ///< a circular window of Assessed, its table of places, and its size
    int turns;
    OfTurn of_turn;
    int size;
  };

  /// The numbers that a block keeps beside its arrays.
  struct Fixed {
    std::uint64_t seed;
    AcerScalars scalars;
    int batches;                    ///< replay's counter
    int drawn, rows, payload_rows;  ///< of the batch
  };

  /// What Retrace reads and writes of a turn.
  struct Assessed {
    Assessment assessment;
    float reward, acted, target;
  };

  struct Plan {
    cuda::TilePlan tile;
    Layout layout;
    /// A launch of more steps would keep Ctrl-C, a snapshot or a display's watchdog waiting.
    int most_steps;
  };
  /// Nothing if a learner does not fit in a block of this GPU, or if one step is too long for a launch.
  ACERLAB_CUDA_LINKAGE std::optional<Plan> plan(Stream stream) const;

  int learners() const { return scalars.learners; }

  Rollout agent;  ///< without scores
  int steps, episodes_per_step, updates_per_step, batch_episodes;
  Trace trace;
  In<AcerScalars> scalars;
  AdamStep adam;                    ///< without a gradient
  Out<int> committed, batches;      ///< replay's counters. The first is also the agent's `first`
  Out<std::uint64_t> turns_played;  ///< replay's count of environment steps
  Out<float> diagnostics;           ///< the `sums` of AddDiagnostics
  int others = 0;                   ///< the learners that other streams train on the GPU at the same time
};

}  // namespace acerlab::kernels
