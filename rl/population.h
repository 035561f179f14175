// Learners of an algorithm on the engine, which step together on one device.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "engine/recording.h"
#include "kernels/persistent.h"
#include "rl/actor.h"
#include "rl/learner.h"
#include "rl/learner_group.h"

namespace acerlab::rl {

class Population final : public LearnerGroup {
 public:
  /// The environment must outlive this. `others` counts the learners that train on the same GPU beside these.
  Population(Device device, const Environment& environment, const Settings& settings,
             const std::vector<LearnerSettings>& learners, int others = 0);
  /// A copy of `source` as it stands, on another stream of its GPU. It is for reading, and cannot step. Only
  /// with replay's `episodes` can it give checkpoints.
  Population(const Population& source, Device device, bool episodes);

  /// Plays, stores, draws and updates, op by op. Where it is recorded that is one graph launch on a GPU,
  /// which this does not wait for, unless replay must check its room.
  void step();

  Device device() const { return seeds_.device(); }
  const Settings& settings() const { return settings_; }
  const Learner& learner() const { return learner_; }
  const Replay& replay() const { return replay_; }
  /// u64 [learners, 1, 1]. A step reads them anew, as it does all else that differs between learners.
  const Tensor& seeds() const { return seeds_; }

  int size() const override { return seeds_.learners(); }
  void train(int episodes) override;
  bool is_persistent() const override { return persistent_steps_ > 0; }
  std::vector<int> episodes() const override { return replay_.committed().to_host<int>(); }
  std::vector<std::uint64_t> steps() const override { return replay_.steps().to_host<std::uint64_t>(); }
  std::vector<bool> diverged() const override { return learner_.diverged(); }
  std::size_t possible_growth() const override { return replay_.possible_growth(); }
  std::vector<Diagnostics> diagnostics() const override { return learner_.diagnostics().means(); }
  void clear_diagnostics() override { learner_.diagnostics().clear(); }
  std::vector<Evaluation> evaluate(int episodes) const override;
  std::vector<Policy> policies() const override;
  ArrayFile checkpoint(int learner) const override;
  void restore(int learner, const ArrayFile& file) override;

 private:
  TrainingHooks hooks() const { return {exploration_, settings_.acting, replay_}; }
  void launch_play() const;
  void launch_updates() const;
  void record();
  /// Takes replay's room for up to so many steps, and returns for how many. That is at least one.
  int reserve_steps(int wanted);
  /// So many steps for the persistent kernel, if it can do what they would.
  std::optional<kernels::PersistentTraining> as_persistent(int steps) const;

  const Environment& environment_;
  Settings settings_;
  int others_ = 0;
  Tensor seeds_, exploration_;
  Learner learner_;
  Replay replay_;
  std::unique_ptr<Episodes> episodes_;
  std::optional<Recording>
      recording_;             // of the updates, and of the play before them if the environment allows
  int recorded_moves_ = 0;    // of replay's memory
  int reserved_steps_ = 0;    // in replay
  int persistent_steps_ = 0;  // the most in one launch
};

}  // namespace acerlab::rl
