// Replay of whole episodes, or of segments in their place, in the device's memory.
#pragma once

#include <vector>

#include "engine/turns.h"
#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::rl {

/// One turn of episodes that are played side by side, a row an episode.
struct Transition {
  int turn = 0;
  Tensor scores;  ///< Score, as it stood before this turn; absent in the first
  Turns played;
  TimeStep next;
};

/// A turn on the host. μ_s and μ_p are empty where acting is greedy.
struct HostTurn {
  std::vector<kernels::Cell> cells;
  std::vector<float> mask;
  Turn turn{};
  std::vector<float> mu_summary, mu_payload;
};
using HostEpisode = std::vector<HostTurn>;

/// Keeps each learner's latest episodes. Its memory is fixed at construction.
class Replay {
 public:
  /// `seeds` is u64 [learners, 1, 1].
  Replay(const Spaces& spaces, ActionSpace space, const Settings& settings, Tensor seeds);

  /// i32 [learners, 1, 1]: how many episodes have been committed, and so the number of the next.
  const Tensor& committed() const { return committed_; }

  // These three only launch ops.
  /// Appends to the episodes numbered from `committed()` on, which take the places of the oldest.
  void store(const Transition& transition) const;
  void commit(int episodes) const;
  /// Uniformly and without replacement; all of them, in order, while there are too few.
  Batch sample() const;

  /// Lets a rollout do what `store` does.
  void lend_to(kernels::Rollout& rollout) const;

  /// The same replay on another stream of its GPU. Without `episodes` it has only its counters.
  Replay copied_to(Device device, bool episodes) const;

  /// What one learner holds, by slot. Episode n lies in slot n modulo the capacity.
  std::vector<HostEpisode> episodes(int learner) const;
  /// Replaces it, and counts these as all that were committed. What does not fit is an InputError.
  void assign(int learner, const std::vector<HostEpisode>& episodes) const;
  /// The same two for a run of slots, so that all of replay need never be on the host at once. `assign`
  /// counts the slots before `first` as committed too.
  std::vector<HostEpisode> episodes(int learner, int first, int count) const;
  void assign(int learner, int first, const std::vector<HostEpisode>& episodes) const;
  /// How many slots are in use.
  int held(int learner) const;
  /// The counters, which with the episodes are all of its state.
  NamedTensors counters() const { return {{"replay.committed", committed_}, {"replay.batches", batches_}}; }

 private:
  Turns allocate(int episodes) const;

  ActionSpace space_;
  int inputs_, max_cells_, slot_rows_, batch_episodes_;
  bool full_mu_;
  Tensor seeds_, committed_, batches_, slots_;
  Turns memory_;
};

}  // namespace acerlab::rl
