// The agent's side of whole episodes that are played in one launch: its policy, how it explores, and where
// its turns go. An environment adds its own side, and launches both with kernels/cuda/rollout.cuh.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "kernels/cuda/tile_plan.h"
#include "kernels/replay.h"
#include "kernels/shared_network.h"

namespace acerlab::kernels {

/// Where an environment writes what one episode's agent sees next.
struct StepBuffers {
  Cell* cells;  ///< those that are not zero, with rising indices
  int* count;
  float* mask;
  Outcome* outcome;
};

/// Row r of learner l plays the episode numbered first[l] + r, as `network_forward`, `choose_actions`, a
/// step, `store_turn` and `tally_turn` would turn after turn.
struct Rollout {
  Topology net;       ///< with only the policy heads
  In<float> weights;  ///< whose rows are aligned
  ActionSpace space;
  In<std::uint64_t> seeds;
  In<int> first;
  Purpose purpose;
  int horizon;
  int max_cells;      ///< of an observation
  Out<Tally> scores;  ///< [learners, episodes, 1]
  Out<Action>
      taken;  ///< optional: [horizon, learners, episodes, 1], of which only the turns played are written
  // For training only. Acting is sampled if replay has room for μ.
  In<Exploration> exploration;
  TurnMemory memory;
  // In place of `net`, if it has nodes.
  SharedTopology shared;
  bool acts_on_q = false;

  /// The multiply-adds of a turn, but for those of the layers that read the observation.
  double multiply_adds() const {
    double count = shared.multiply_adds(1, 0);
    for (int i = 0; i < net.dense_count(); ++i) count += net.dense(i).count();
    return count;
  }

  /// What passes between the parts of a turn lies in shared memory. These are the offsets of its arrays, in
  /// floats.
  struct Layout {
    int cells[2], mask[2];  ///< before and after the step, by the turn's parity
    int hidden[2];          ///< by the layer's parity
    int heads[2];
    int mu_summary, mu_payload;
    int size;
  };
  Layout layout() const {
    Layout at{};
    const auto take = [&at](int floats) { return std::exchange(at.size, at.size + round_up(floats, 4)); };
    int widest = 0;
    for (int i = 0; i < net.depth; ++i) widest = std::max(widest, net.trunk[i].stride());
    for (int i = 0; i < 2; ++i) {
      at.cells[i] = take(2 * max_cells);
      at.mask[i] = take(space.summaries());
      at.hidden[i] = take(widest);
      at.heads[i] = take(shared.nodes == 0 ? net.heads[i].stride()
                         : i == 0          ? shared.summaries()
                                           : shared.nodes);
    }
    at.mu_summary = take(memory.layout.mu_summary);
    at.mu_payload = take(memory.layout.mu_payload);
    return at;
  }
  /// A shared network's activations follow those arrays.
  cuda::TilePlan tile_plan() const {
    return shared.nodes > 0 ? cuda::TilePlan(shared, 1, false) : cuda::TilePlan();
  }

  /// The shared memory that the environment may have for itself and one episode's state.
  static constexpr std::size_t kWorldBytes = 12 << 10;
  /// Whether the agent's arrays fit beside that, in the 48 KB that every card gives a block.
  bool fits() const { return sizeof(float) * (layout().size + tile_plan().size) <= 32 << 10; }
};

}  // namespace acerlab::kernels
