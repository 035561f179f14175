// The agent's arguments for playing whole episodes in one CUDA launch: its policy, exploration and replay
// buffer. An environment adds its own code and launches the kernel through kernels/cuda/rollout.cuh.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "kernels/acting.h"
#include "kernels/cuda/tile_plan.h"
#include "kernels/replay.h"
#include "kernels/shared_network.h"

namespace acerlab::kernels {

/// What decides an episode's random draws, and its place in a batch.
struct EpisodeKey {
  std::uint64_t seed;
  Purpose purpose;
  std::uint32_t episode;
  int learner, row;
};

/// Row r of learner l (see view.h) plays episode number first[l] + r. The result is that of running
/// NetworkForward, ChooseActions, an environment step, StoreTurn and TallyTurn for each turn.
struct Rollout {
  Topology net;       ///< with only the policy heads
  In<float> weights;  ///< each row must be aligned to 16 bytes
  ActionSpace space;
  In<std::uint64_t> seeds;
  In<int> first;
  Purpose purpose;
  int horizon;
  int max_cells;      ///< the most non-zero entries in an observation
  Out<Tally> scores;  ///< [learners, episodes, 1]
  Out<Action> taken;  ///< optional: [horizon, learners, episodes, 1]; unplayed turns are not written
  // The next two fields are for training only. Actions are sampled if `memory` stores action probabilities.
  In<Exploration> exploration;
  TurnMemory memory;
  // If `shared.nodes` is positive, this network is used instead of `net`.
  SharedTopology shared;
  bool acts_on_q = false;

  /// Returns the multiply-adds per turn, excluding the layers that read the observation, which is not stored.
  double multiply_adds() const {
    double count = shared.multiply_adds(1, 0);
    for (int i = 0; i < net.dense_count(); ++i) count += net.dense(i).count();
    return count;
  }

  Work work(auto& meter) const {
    return {2 * multiply_adds() * meter.total(scores, &Tally::turns),
            scores.learners * multiply_adds() * sizeof(float) + meter.bytes(scores)};
  }

  /// The offsets, in floats, of the shared-memory arrays that pass data between the stages of a turn.
  struct Layout {
    int cells[2], mask[2];  ///< double-buffered: turn t reads [t % 2], and its step writes the other
    int hidden[2];          ///< double-buffered: layer i writes [i % 2]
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
  /// Plans the activations of the `shared` network, which follow the Layout's arrays in shared memory.
  cuda::TilePlan tile_plan() const {
    return shared.nodes > 0 ? cuda::TilePlan(shared, 1, false) : cuda::TilePlan();
  }

  /// The shared memory reserved for the environment and one episode's state.
  static constexpr std::size_t kWorldBytes = 12 << 10;
  /// Returns whether the agent's arrays fit beside kWorldBytes in the 48 KB that every GPU gives a block.
  bool fits() const { return sizeof(float) * (layout().size + tile_plan().size) <= 32 << 10; }
};

}  // namespace acerlab::kernels
