// Simulated users to train and test a dialogue policy on. docs/simulator.md is the manual.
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
    std::string user;   ///< empty after the system's last word
    std::string heard;  ///< the first entry of the n-best list, where it is not what the user said
  };

  std::string goal;                 ///< as it was at the start
  std::vector<Exchange> exchanges;  ///< the greeting, then one a turn
  bool success = false;
  Failure failure = Failure::kNone;
  int turns = 0;
  float reward = 0;

  /// A line for the goal, for each act and for the outcome.
  std::string text() const;
};

/// Chooses an action from a sparse belief and a mask, which are as in an rl::TimeStep.
using Policy = std::function<rl::Action(std::span<const kernels::Cell> belief, std::span<const float> mask)>;
/// Is shown the same before each turn.
using Watcher = std::function<void(std::span<const kernels::Cell> belief, std::span<const float> mask)>;

class Model;
struct GoalList;

class Simulator : public rl::Environment {
 public:
  /// Throws InputError for a setting out of range, or a domain in which no user could have a goal.
  Simulator(const Domain& domain, const Settings& settings);

  /// Takes the parts in turn, a dialogue each. Unless they all have the same cells and actions they need
  /// per-slot beliefs, and there are then as many nodes as the widest has. Otherwise it throws InputError.
  explicit Simulator(const std::vector<Simulator>& parts);

  /// That of the first dialogue, and of any other.
  const Model& model() const { return model(0); }
  const Model& model(int dialogue) const { return *models_[dialogue % models_.size()]; }
  const rl::Spaces& spaces() const override { return *spaces_; }
  /// Of the first dialogue's table.
  const GoalList& goals() const;
  bool recordable() const override { return true; }
  bool suits_any_stream() const override { return true; }
  std::unique_ptr<rl::Episodes> open(Device device, int learners, int episodes) const override;

  /// Plays the users of the Purpose::kEvaluation episodes 0 to `dialogues` - 1 of `seed`, and adds them to
  /// `review` if there is one. It calls `between_batches` several times a second, which may throw to stop it.
  Score score(Baseline baseline, int dialogues, std::uint64_t seed, Device device = Device::cpu(),
              Review* review = nullptr, const std::function<void()>& between_batches = {}) const;

  /// Plays the user of one Purpose::kEvaluation episode of `seed`, on the host.
  Transcript play(Baseline baseline, std::uint64_t seed, int dialogue = 0, const Watcher& watcher = {}) const;
  Transcript play(const Policy& policy, std::uint64_t seed, int dialogue = 0) const;
  /// The same with the actions that a policy took in it. Throws std::runtime_error unless the last ends it.
  Result replay(std::span<const rl::Action> actions, std::uint64_t seed, int dialogue) const;

  /// Plays a few dialogues of each baseline on `device` and on the CPU. Throws std::runtime_error if any
  /// differs.
  void check_against_cpu(Device device) const override;

 private:
  std::vector<std::shared_ptr<const Model>> models_;
  std::shared_ptr<const rl::Spaces> spaces_;
};

}  // namespace acerlab::sim
