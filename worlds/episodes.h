// A batch of episodes of a compiled world (program.h), whose states are in tensors on one device.
#pragma once

#include "rl/environment.h"
#include "worlds/program.h"

namespace acerlab::worlds {

class Episodes : public rl::Episodes {
 public:
  /// `spaces` must outlive this. `rows` is [learners, episodes, 1].
  Episodes(Program program, const rl::Spaces& spaces, bool observes_ends, const Tensor& prototype,
           const Shape& rows);

  rl::TimeStep reset(const Tensor& seeds, const Tensor& first, rl::Purpose purpose) override;
  rl::TimeStep step(const Tensor& actions) override;
  void require_sound(const Tensor& seeds) const override;

  void save(int learner, ArrayFile& checkpoint) const override;
  void restore(int learner, const ArrayFile& checkpoint) override;
  std::unique_ptr<rl::Episodes> copied_to(Device device) const override;

  std::optional<rl::RolloutShape> rollout_shape() const override;
  void roll_out(const kernels::Rollout& agent) override;

 private:
  Batch batch(kernels::In<std::uint64_t> seeds) const;
  rl::TimeStep move(const Tensor& first, const Tensor& actions) const;

  Program program_;
  const rl::Spaces& spaces_;
  bool observes_ends_;
  Tensor prototype_, progress_, states_, seeds_;
  rl::Purpose purpose_ = rl::Purpose::kTraining;
};

}  // namespace acerlab::worlds
