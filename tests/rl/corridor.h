// A small environment whose best policy is known.
//
// Each turn shows a random cue from 0 to 3, and costs 1. At a door, the action named by the cue's low bit
// opens it, and the other does nothing. Past the last door one may also answer, which ends the episode, and
// earns 20 if its payload is the cue. So the best policy always succeeds, in a turn a door and one more.
#pragma once

#include <array>

#include "rl/environment.h"

namespace acerlab::test {

struct CorridorRules {
  int doors = 2;
  std::array<int, 3> limits{6, 6, 6};  ///< the most turns of episode n, by n modulo 3
  /// On the host the limit truncates an episode. Otherwise the environment is recordable, and the limit ends
  /// it.
  bool on_host = false;
  int slots = 2;  ///< with 0 there are only summary actions, and every answer is right
};

class Corridor : public rl::Environment {
 public:
  explicit Corridor(const CorridorRules& rules = {});

  const rl::Spaces& spaces() const override { return spaces_; }
  bool recordable() const override { return !rules_.on_host; }
  std::unique_ptr<rl::Episodes> open(Device device, int learners, int episodes) const override;

 private:
  CorridorRules rules_;
  rl::Spaces spaces_;
};

/// Starts each episode if there are seeds, and otherwise takes its action.
struct Walk {
  ACERLAB_OP("walk")
  static constexpr int kAnswer = 2, kActions = 3;
  static constexpr int kProgressCell = 4;  // after a cell a cue

  struct Walker {
    static constexpr const char* kTypeName = "walker";
    kernels::Random random;
    int turns_left, doors_left, cue;
    rl::Outcome outcome;
  };

  CorridorRules rules;
  kernels::Out<Walker> walkers;
  kernels::In<std::uint64_t> seeds;
  kernels::In<int> first;
  rl::Purpose purpose;
  kernels::In<rl::Action> actions;
  kernels::Out<kernels::Cell> cells;
  kernels::Out<int> counts;
  kernels::Out<float> mask;
  kernels::Out<rl::Outcome> outcomes;

  ACERLAB_HD void run(int learner, int row) const {
    Walker& walker = walkers(learner, row);
    if (seeds) {
      const int episode = first(learner) + row;
      walker = {{seeds(learner), purpose, static_cast<std::uint32_t>(episode)},
                rules.limits[episode % 3],
                rules.doors};
    }
    const bool over = walker.outcome.status != rl::Status::kRunning;
    walker.outcome.reward = 0;
    if (actions && !over) walker.outcome = act(walker, actions(learner, row));
    walker.cue = walker.random.below(4);

    cells.row(learner, row)[0] = {walker.cue, 1};
    cells.row(learner, row)[1] = {kProgressCell, 1 / static_cast<float>(1 + walker.doors_left)};
    counts(learner, row) = over ? 0 : 2;
    for (int i = 0; i < kActions; ++i)
      mask.row(learner, row)[i] = i != kAnswer || walker.doors_left == 0 || over ? 1 : 0;
    outcomes(learner, row) = walker.outcome;
  }

  ACERLAB_HD rl::Outcome act(Walker& walker, rl::Action action) const {
    if (action.summary == kAnswer) {
      const bool right = rules.slots == 0 || static_cast<int>(action.payload) == walker.cue;
      return {right ? 19.0F : -1.0F, rl::Status::kTerminal, right};
    }
    if (walker.doors_left > 0 && action.summary == walker.cue % 2) --walker.doors_left;
    const rl::Status at_limit = rules.on_host ? rl::Status::kTruncated : rl::Status::kTerminal;
    return {-1, --walker.turns_left > 0 ? rl::Status::kRunning : at_limit, false};
  }
};

}  // namespace acerlab::test
