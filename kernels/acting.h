// Choosing actions, and keeping the score.
#pragma once

#include <cstdint>

#include "kernels/random.h"
#include "kernels/turn.h"

namespace acerlab::kernels {

/// ε falls in a line from `start` in the first episode to `end` in the last, and stays there.
struct Exploration {
  static constexpr const char* kTypeName = "exploration";
  float start = 0.95F, end = 0;
  int episodes = 4000;

  ACERLAB_HD float epsilon(int episode) const {
    if (episode >= episodes - 1) return end;
    return start + (end - start) * (static_cast<float>(episode) / static_cast<float>(episodes - 1));
  }
};

/// How an episode has gone so far. Floats, since they are averaged.
struct Tally {
  static constexpr const char* kTypeName = "tally";

  /// One turn later.
  ACERLAB_HD Tally after(Outcome outcome) const {
    const Status now = outcome.status > Status::kTruncated ? Status::kRunning : outcome.status;
    return {reward + outcome.reward, turns + 1, outcome.success ? 1.0F : 0.0F, now};
  }

  float reward, turns, success;
  Status status;
};

/// With probability ε a uniform allowed summary action and a uniform payload. Otherwise the likeliest of
/// each, or a sample from π if there is somewhere to keep π as μ. A row is an episode.
struct ChooseActions {
  ACERLAB_OP("choose_actions")
  ActionSpace space;
  HeadViews<const float> heads;
  In<float> mask;
  // For training only:
  In<Exploration> exploration;
  In<std::uint64_t> seeds;
  In<int> first;  ///< the number of the episode in row 0
  int turn;
  Out<Action> actions;
  Out<Turn> turns;                    ///< for training only; all but the reward and the place
  Out<float> mu_summary, mu_payload;  ///< for sampling only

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
  Out<int> live;  ///< a learner's rows up to the last that still runs

  /// Returns whether the episode goes on.
  ACERLAB_HD bool tally(int learner, int row) const {
    Tally score = before ? before(learner, row) : Tally{0, 0, 0, Status::kRunning};
    if (score.status == Status::kRunning) score = score.after(outcomes(learner, row));
    after(learner, row) = score;
    return score.status == Status::kRunning;
  }

  Work work(auto& meter) const { return {0, meter.bytes(outcomes, before, after)}; }
};

/// Counts a batch of episodes that have been played.
struct CountEpisodes {
  ACERLAB_OP("count_episodes")

  In<Tally> tallies;         ///< [learners, episodes, 1]
  Out<int> episodes;         ///< each learner's count
  Out<std::uint64_t> steps;  ///< each learner's count of environment steps; optional

  ACERLAB_HD void count(int learner) const {
    episodes(learner) += tallies.rows;
    for (int row = 0; steps && row < tallies.rows; ++row)
      steps(learner) += static_cast<int>(tallies(learner, row).turns);
  }

  Work work(auto& meter) const { return {0, meter.bytes(tallies) + 2 * meter.bytes(episodes, steps)}; }
};

}  // namespace acerlab::kernels
