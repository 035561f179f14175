// A compiled world (world.h), as its sizes and a table of functions. Nothing else of the library knows a
// world's type, so a world can be compiled after the library was.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/episode.h"
#include "worlds/world.h"

namespace acerlab::kernels {
struct Rollout;
}

namespace acerlab::worlds {

/// How far an episode has come. With its learner's seed, this addresses the next step's random numbers.
struct Progress {
  static constexpr const char* kTypeName = "progress";
  std::uint32_t episode = 0;
  int steps = 0;
  kernels::Status status = kernels::Status::kTerminal;
  int success = 0;
  Fault fault = Fault::kNone;  ///< a fault ends the episode, and no other starts in its row
  int fault_index = 0;
};

/// A batch of episodes, with one in each row of each learner (kernels/view.h).
struct Batch {
  kernels::Out<Progress> progress;
  kernels::Out<std::uint64_t> states;    ///< a row holds the bytes of one world
  kernels::In<std::uint64_t> prototype;  ///< the world that every episode starts as a copy of
  kernels::In<std::uint64_t> seeds;
  kernels::Purpose purpose;
  int horizon;        ///< the step after which an episode is cut short
  int resumes;        ///< whether a row that is running goes on, where it would otherwise start an episode
  int observes_ends;  ///< whether the state in which an episode ended is observed, which no learner needs
};

/// Starts the episodes numbered from `first` or, if that is absent, takes `actions` in those that are
/// running.
struct Move {
  Batch batch;
  kernels::In<int> first;
  kernels::In<kernels::Action> actions;
  kernels::TimeStepViews next;
};

struct Program {
  const char* name;
  std::vector<int> shape;  ///< of an observation
  int observations, most_nonzero, actions, switches, max_steps;
  int state_words;

  /// Constructs a world with the constants that `each` gives it.
  void (*construct)(std::uint64_t* state, Constants& each);
  void (*move)(const Move&);
  /// Does the same, with the checks of checked.h. It throws std::exception for a Fault::kOther.
  void (*move_checked)(const Move&);

  // These are null unless the world was compiled as CUDA. The second is also if it is too large for that
  // kernel.
  void (*move_on_cuda)(kernels::Stream, const Move&) = nullptr;
  void (*roll_out)(kernels::Stream, const Batch&, const kernels::Rollout&) = nullptr;
};

}  // namespace acerlab::worlds
