// Simulated users to train and test a dialogue policy on. See docs/simulator.md, and docs/glossary.md.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "rl/environment.h"
#include "sim/baseline.h"
#include "sim/domains/domain.h"
#include "sim/model/settings.h"
#include "sim/result.h"

namespace acerlab::sim {

using rl::Score;

/// One dialogue, in the notation of dialogue acts.
struct Transcript {
  struct Exchange {
    std::string system;
    std::string user;   ///< empty if the system's act ended the dialogue
    std::string heard;  ///< the top recognition hypothesis, if it differs from what the user said
  };

  std::string goal;                 ///< the user's goal at the start
  std::vector<Exchange> exchanges;  ///< the greeting, then one per turn
  bool success = false;
  Failure failure = Failure::kNone;
  int turns = 0;
  float reward = 0;

  /// Formats the transcript with one line each for the goal, every act and the outcome.
  std::string text() const;
};

/// Chooses an action from a sparse belief and a mask, which are as in an rl::TimeStep.
using Policy = std::function<rl::Action(std::span<const kernels::Cell> belief, std::span<const float> mask)>;
/// A callback that receives the policy's inputs before each turn.
using Watcher = std::function<void(std::span<const kernels::Cell> belief, std::span<const float> mask)>;

class Model;
struct GoalList;

inline Score score_of(const Result& result) {
  return {result.failure == Failure::kNone ? 1.0 : 0.0, result.reward, 1.0 * result.turns};
}

class Simulator : public rl::Environment {
 public:
  /// Throws InputError for a setting out of range, or a domain in which no user could have a goal.
  Simulator(const Domain& domain, const Settings& settings);

  /// Combines simulators, which take dialogues round-robin. Throws InputError unless they have identical
  /// observations and actions or all use BeliefKind::kPerSlot, which is padded to the largest number of
  /// slots.
  explicit Simulator(const std::vector<Simulator>& parts);

  /// These return the compiled domain of the first dialogue, or of a given one.
  const Model& model() const { return model(0); }
  const Model& model(int dialogue) const { return *models_[dialogue % models_.size()]; }
  const rl::Spaces& spaces() const override { return *spaces_; }
  /// Returns the possible user goals in the first dialogue's domain.
  const GoalList& goals() const;
  bool recordable() const override { return true; }
  bool suits_any_stream() const override { return true; }
  std::unique_ptr<rl::Episodes> open(Device device, int learners, int episodes) const override;

  /// Scores a baseline on evaluation episodes 0 to `dialogues` - 1 of `seed`, and adds the results to
  /// `review` if given. Shows `on_batch` the latest results several times per second, and it may throw to
  /// stop the evaluation.
  Score score(Baseline baseline, int dialogues, std::uint64_t seed, Device device = Device::cpu(),
              Review* review = nullptr,
              const std::function<void(std::span<const Result>)>& on_batch = {}) const;

  /// Plays one evaluation episode of `seed` on the host.
  Transcript play(Baseline baseline, std::uint64_t seed, int dialogue = 0, const Watcher& watcher = {}) const;
  Transcript play(const Policy& policy, std::uint64_t seed, int dialogue = 0) const;
  /// Replays an evaluation episode's actions. Throws std::runtime_error unless the last action ends it.
  Result replay(std::span<const rl::Action> actions, std::uint64_t seed, int dialogue) const;

  /// Plays a few dialogues per baseline on `device` and the CPU. Throws std::runtime_error if any differ.
  void check_against_cpu(Device device) const override;

 private:
  std::vector<std::shared_ptr<const Model>> models_;
  std::shared_ptr<const rl::Spaces> spaces_;
};

}  // namespace acerlab::sim
