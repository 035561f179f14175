// The ops that choose actions and total up episodes. kernels/turn.h explains actions, and μ.
#pragma once

#include <cstdint>

#include "kernels/random.h"
#include "kernels/turn.h"

namespace acerlab::kernels {

/// The ε-greedy schedule: ε falls linearly from `start` to `end` over `episodes`, and then stays at `end`.
struct Exploration {
  static constexpr const char* kTypeName = "exploration";
  float start = 0.95F, end = 0;
  int episodes = 4000;

  ACERLAB_HD float epsilon(int episode) const {
    if (episode >= episodes - 1) return end;
    return start + (end - start) * (static_cast<float>(episode) / static_cast<float>(episodes - 1));
  }
};

/// The running totals of one episode. They are floats because they are averaged over episodes.
struct Tally {
  static constexpr const char* kTypeName = "tally";

  ACERLAB_HD Tally after(Outcome outcome) const {
    const Status now = outcome.status > Status::kTruncated ? Status::kRunning : outcome.status;
    return {reward + outcome.reward, turns + 1, outcome.success ? 1.0F : 0.0F, now};
  }

  float reward, turns, success;
  Status status;
};

/// Chooses an action for each episode (one per row). With probability ε it is a random allowed action.
/// Otherwise it is the likeliest one or, if `mu_summary` is given, a sample from the policy.
struct ChooseActions {
  ACERLAB_OP("choose_actions")
  ActionSpace space;
  HeadViews<const float> heads;
  In<float> mask;
  // The next four fields are used only in training.
  In<Exploration> exploration;
  In<std::uint64_t> seeds;
  In<int> first;  ///< the number of the episode in row 0
  int turn;
  Out<Action> actions;
  Out<Turn> turns;                    ///< training only; `reward` and `place` are left for StoreTurn
  Out<float> mu_summary, mu_payload;  ///< optional: the probabilities that were sampled from

  Work work(auto& meter) const {
    return {meter.elements(heads.policy) + meter.elements(heads.payload_policy),
            heads.bytes(meter) + meter.bytes(mask, actions, turns)};
  }
};

/// Adds the outcome of a turn to the episodes that were running.
struct TallyTurn {
  ACERLAB_OP("tally_turn")
  In<Outcome> outcomes;
  In<Tally> before;  ///< absent in the first turn
  Out<Tally> after;
  Out<int> live;  ///< per learner: one past the last row whose episode is still running

  /// Updates one episode's totals, and returns whether it is still running.
  ACERLAB_HD bool tally(int learner, int row) const {
    Tally score = before ? before(learner, row) : Tally{0, 0, 0, Status::kRunning};
    if (score.status == Status::kRunning) score = score.after(outcomes(learner, row));
    after(learner, row) = score;
    return score.status == Status::kRunning;
  }

  Work work(auto& meter) const { return {0, meter.bytes(outcomes, before, after)}; }
};

/// Adds a batch of finished episodes to each learner's counters.
struct CountEpisodes {
  ACERLAB_OP("count_episodes")

  In<Tally> tallies;  ///< [learners, episodes, 1]
  Out<int> episodes;
  Out<std::uint64_t> steps;  ///< optional: environment steps

  ACERLAB_HD void count(int learner) const {
    episodes(learner) += tallies.rows;
    for (int row = 0; steps && row < tallies.rows; ++row)
      steps(learner) += static_cast<int>(tallies(learner, row).turns);
  }

  Work work(auto& meter) const { return {0, meter.bytes(tallies) + 2 * meter.bytes(episodes, steps)}; }
};

}  // namespace acerlab::kernels
