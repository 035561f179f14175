// A replay buffer in device memory that keeps each learner's latest episodes (or segments of them), one per
// slot. kernels/turn_memory.h describes the storage, and docs/glossary.md defines the terms.
#pragma once

#include <vector>

#include "engine/turns.h"
#include "kernels/turn_memory.h"
#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::rl {

/// One time step of a batch of episodes, with one row per episode.
struct Transition {
  int turn = 0;
  Tensor scores;  ///< each episode's Tally (running totals) before this turn; absent in the first turn
  Turns played;
  TimeStep next;
  Tensor state;  ///< of a network with memory, before this turn
};

/// One turn in host memory. The behaviour probabilities `mu_*` are empty if acting is greedy.
struct HostTurn {
  std::vector<kernels::Cell> cells;
  std::vector<float> mask;
  Turn turn{};
  std::vector<float> mu_summary, mu_payload;
};
using HostEpisode = std::vector<HostTurn>;

class Replay {
 public:
  /// Episodes seldom reach the horizon and observations are mostly sparse, so worst-case capacity is mostly
  /// wasted. If that would be large, kGrowing starts with a quarter of it, and the owner must call `reserve`
  /// before storing episodes.
  enum class Memory { kFixed, kGrowing };

  /// `seeds` is u64 [learners, 1, 1]. `state_size` is that of a network with memory.
  Replay(const Spaces& spaces, ActionSpace space, const Settings& settings, Tensor seeds,
         Memory memory = Memory::kFixed, int state_size = 0);

  /// Returns the number of episodes committed, which also numbers the next one, as i32 [learners, 1, 1].
  const Tensor& committed() const { return committed_; }
  /// Returns the environment steps in all committed episodes, as u64 [learners, 1, 1].
  const Tensor& steps() const { return steps_; }
  /// Returns the number of batches sampled, as i32 [learners, 1, 1].
  const Tensor& batches() const { return batches_; }
  int batch_episodes() const { return batch_episodes_; }
  /// Returns the raw storage, for a kernel that stores or reads turns itself.
  kernels::TurnMemory memory() const;

  // The next four only launch ops, so they can be recorded.
  /// Appends a turn to the episodes in progress, which are numbered from `committed()` and evict the oldest.
  void store(const Transition& transition) const;
  /// Marks the episodes in progress as complete, given their Tally [learners, episodes, 1].
  void commit(const Tensor& tallies) const;
  /// Samples episodes uniformly without replacement. While there are too few, it returns all, in order.
  Batch sample() const;
  /// A stored state goes stale as the weights change. Given the state that an update found after each of the
  /// batch's turns, which may be absent, this renews the one that each segment's sequel starts from.
  void refresh(const Batch& batch, const Tensor& after) const;

  /// Returns how many more training steps are certain to fit, however long their episodes, and grows the
  /// buffer if that would be few. A growing buffer waits for the device.
  int reserve();
  /// Returns the number of reallocations. A step recorded before a reallocation must be recorded again.
  int moves() const { return moves_; }
  /// Returns the maximum number of bytes by which the buffer can still grow.
  std::size_t possible_growth() const;

  /// Returns a copy on another stream of the same GPU. Without `episodes`, only the counters are copied.
  Replay copied_to(Device device, bool episodes) const;

  /// Returns all the episodes that one learner holds, by slot. Episode n lies in slot n modulo the capacity.
  std::vector<HostEpisode> episodes(int learner) const { return episodes(learner, 0, held(learner)); }
  /// Returns the episodes in a range of slots, so that the whole buffer need not be in host memory at once.
  std::vector<HostEpisode> episodes(int learner, int first_slot, int count) const;
  /// Replaces a learner's episodes, numbering them from `first`. Earlier numbers count as committed but have
  /// no data, so their slots must be refilled before sampling. Throws InputError for invalid episodes.
  void assign(int learner, const std::vector<HostEpisode>& episodes, int first = 0);
  /// Stores and commits more episodes from host memory.
  void append(int learner, const std::vector<HostEpisode>& episodes);
  /// Returns the number of slots in use.
  int held(int learner) const;
  /// Returns the tensors that a checkpoint must save with the episodes. The last may be absent.
  NamedTensors counters() const {
    return {{"replay.committed", committed_}, {"replay.batches", batches_}, {"replay.states", states_}};
  }

 private:
  /// `reserve` grows the buffer if fewer than this many steps would fit.
  static constexpr int kLeastSteps = 32;

  bool grows() const { return rings_.rows() < slots_.rows(); }
  std::int64_t worst_case_words() const;
  /// Returns how many more steps are certain to fit for a range of learners, without growing.
  int steps_that_fit(int first_learner, int learners) const;
  void grow();

  ActionSpace space_;
  kernels::RecordLayout layout_;
  int inputs_, batch_episodes_, minibatches_, side_by_side_, moves_ = 0;
  Tensor seeds_, committed_, steps_, batches_, slots_, offsets_, rings_;
  Tensor states_;  // a network's state at the start of each slot's segment; absent if that is always 0
};

}  // namespace acerlab::rl
