#include "rl/acting_pass.h"

#include "engine/ops.h"

namespace acerlab::rl {

ActingPass::Result ActingPass::operator()(const SparseRows& observation, const TimeStep& now, int turn) {
  if (const int size = model_.state_size(); size > 0 && turn == 0) {
    if (!state_)
      state_ =
          remembered_ ? remembered_ : Tensor::empty(weights_.device(), now.mask.shape().with(kCols, size));
    if (!remembered_) fill(state_, 0);
  }
  return model_.graph() && Recording::current() == nullptr ? replay(observation, now.outcome)
                                                           : run(observation, now.outcome);
}

ActingPass::Result ActingPass::run(const SparseRows& observation, const Tensor& outcome) const {
  const Tensor before =
      state_ ? where(equal(outcome.field(&Outcome::status), static_cast<int>(Status::kRestarted)), 0, state_)
             : Tensor();
  const auto [heads, after] = model_.step(weights_, observation, before);
  if (after) copy_into(state_, after);
  return {model_.graph() ? Heads{.policy = heads.policy, .payload_policy = heads.payload_policy} : heads,
          before};
}

ActingPass::Result ActingPass::replay(const SparseRows& observation, const Tensor& outcome) {
  const auto keep = [this](Tensor& own, const Tensor& given) {
    if (!recording_) own = Tensor::empty(given.device(), given.shape(), given.type());
    copy_into(own, given.with_live({}));
  };
  keep(observation_.cells, observation.cells);
  keep(observation_.counts, observation.counts);
  keep(outcome_, outcome);
  observation_.cols = observation.cols;
  if (!recording_) recording_.emplace(weights_.device(), [this] { result_ = run(observation_, outcome_); });
  recording_->replay();
  return result_;
}

}  // namespace acerlab::rl
