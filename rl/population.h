// Learners of one network-based algorithm that train in the same tensors on one device. A step plays some
// episodes and then makes some updates. docs/glossary.md explains recordings and the other terms.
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
  /// The environment must outlive this. `others` is the number of learners in other groups on the same GPU.
  Population(Device device, const Environment& environment, const Settings& settings,
             const std::vector<LearnerSettings>& learners, int others = 0);
  /// Copies `source` to another stream of its GPU. The copy is read-only and cannot step. It can produce
  /// checkpoints only if `episodes` is set, which copies the replay buffer's contents too.
  Population(const Population& source, Device device, bool episodes);

  /// Runs one step op by op. On a GPU a recorded step is one graph launch, and this waits for the device only
  /// if the replay buffer must check its capacity.
  void step();

  Device device() const { return seeds_.device(); }
  const Settings& settings() const { return settings_; }
  const Learner& learner() const { return learner_; }
  const Replay& replay() const { return replay_; }
  const std::optional<Recording>& recording() const { return recording_; }
  /// Returns the state of a network with memory between segments, or an absent tensor if there is none.
  const Tensor& remembered() const { return remembered_; }
  /// Returns u64 [learners, 1, 1]. Each step rereads the seeds, like all other per-learner values.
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
  TrainingHooks hooks() const { return {exploration_, settings_.acting, replay_, pass_.get()}; }
  void launch_play() const;
  void launch_updates() const;
  void record();
  /// Reserves replay capacity for up to `wanted` steps, and returns how many it got, which is at least one.
  int reserve_steps(int wanted);
  /// Returns the persistent kernel's arguments (docs/kernels.md) for `steps` steps, if it supports them.
  std::optional<kernels::PersistentTraining> as_persistent(int steps) const;

  const Environment& environment_;
  Settings settings_;
  int others_ = 0;
  Tensor seeds_, exploration_;
  Learner learner_;
  Replay replay_;
  Tensor remembered_;
  std::unique_ptr<ActingPass> pass_;  // only for an environment that cannot be recorded, or has segments
  std::unique_ptr<Episodes> episodes_;
  std::optional<Recording> recording_;  // the updates, preceded by play if the environment is recordable
  int recorded_moves_ = 0;              // the value of `replay_.moves()` when `recording_` was made
  int reserved_steps_ = 0;              // steps that are known to fit in `replay_`
  int persistent_steps_ = 0;  // maximum steps per launch of the persistent kernel, or 0 if it is unused
};

}  // namespace acerlab::rl
