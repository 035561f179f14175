// Replay of whole episodes, or of segments in their place, in the device's memory.
#pragma once

#include <vector>

#include "engine/turns.h"
#include "kernels/turn_memory.h"
#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::rl {

/// One turn of episodes that are played side by side, a row an episode.
struct Transition {
  int turn = 0;
  Tensor scores;  ///< Tally, as it stood before this turn; absent in the first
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

/// Keeps each learner's latest episodes.
class Replay {
 public:
  /// Episodes seldom reach the horizon, and observations seldom have all their cells, so room for the worst
  /// case is mostly wasted. Where that would be much memory, a growing replay starts with a quarter of it.
  /// Its owner must call `reserve` before it stores episodes.
  enum class Memory { kFixed, kGrowing };

  /// `seeds` is u64 [learners, 1, 1].
  Replay(const Spaces& spaces, ActionSpace space, const Settings& settings, Tensor seeds,
         Memory memory = Memory::kFixed);

  /// i32 [learners, 1, 1]: how many episodes have been committed, and so the number of the next.
  const Tensor& committed() const { return committed_; }
  /// u64 [learners, 1, 1]: the environment steps of those episodes.
  const Tensor& steps() const { return steps_; }
  /// i32 [learners, 1, 1]: how many batches have been drawn.
  const Tensor& batches() const { return batches_; }
  int batch_episodes() const { return batch_episodes_; }
  /// For an op that stores or reads turns itself.
  kernels::TurnMemory memory() const;

  // These three only launch ops.
  /// Appends to the episodes numbered from `committed()` on, which take the places of the oldest.
  void store(const Transition& transition) const;
  /// Counts the episodes that have been stored, given their Tally [learners, episodes, 1].
  void commit(const Tensor& tallies) const;
  /// Uniformly and without replacement; all of them, in order, while there are too few.
  Batch sample() const;

  /// Returns how many more steps are certain to fit, however long their episodes. It grows the memory if they
  /// would be few. A growing replay waits for the device.
  int reserve();
  /// How often the memory has moved. A step that was recorded before a move must be recorded again.
  int moves() const { return moves_; }
  /// The most that the memory can still grow by, in bytes.
  std::size_t possible_growth() const;

  /// The same replay on another stream of its GPU. Without `episodes` it has only its counters.
  Replay copied_to(Device device, bool episodes) const;

  /// What one learner holds, by slot. Episode n lies in slot n modulo the capacity.
  std::vector<HostEpisode> episodes(int learner) const;
  /// The same for a run of slots, so that all of replay need never be on the host at once.
  std::vector<HostEpisode> episodes(int learner, int first_slot, int count) const;
  /// Replaces what it holds with the episodes numbered from `first` on. Those before count as committed and
  /// forgotten, so they must be replaced before a batch is drawn. What does not fit is an InputError.
  void assign(int learner, const std::vector<HostEpisode>& episodes, int first = 0);
  /// Commits more episodes from the host.
  void append(int learner, const std::vector<HostEpisode>& episodes);
  /// How many slots are in use.
  int held(int learner) const;
  /// The counters, which with the episodes are all of its state.
  NamedTensors counters() const { return {{"replay.committed", committed_}, {"replay.batches", batches_}}; }

 private:
  /// `reserve` grows the memory rather than promise fewer steps than this.
  static constexpr int kLeastSteps = 32;

  bool grows() const { return rings_.rows() < slots_.rows(); }
  std::int64_t worst_case_words() const;
  /// As `reserve`, for some of the learners, and without growing.
  int steps_that_fit(int first_learner, int learners) const;
  void grow();

  ActionSpace space_;
  kernels::RecordLayout layout_;
  int inputs_, batch_episodes_, moves_ = 0;
  Tensor seeds_, committed_, steps_, batches_, slots_, offsets_, rings_;
};

}  // namespace acerlab::rl
