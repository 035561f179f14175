// Runs a network turn after turn on a batch of episodes, and carries its memory from each turn to the next.
#pragma once

#include <optional>

#include "engine/recording.h"
#include "rl/actor_critic.h"

namespace acerlab::rl {

class ActingPass {
 public:
  /// The model must outlive this, and the weights may change only in place. `remembered` is optional,
  /// [learners, episodes, state size]. It holds the state between calls, for episodes that are played a
  /// segment at a time.
  ActingPass(const ActorCritic& model, const Tensor& weights, Tensor remembered = {})
      : model_(model), weights_(model.actor_part(weights)), remembered_(std::move(remembered)) {}

  struct Result {
    Heads heads;   ///< only those that choose actions
    Tensor state;  ///< as it was before the turn; absent if the network has no memory
  };
  /// The result is valid until the next call. A row forgets when `now` says that its episode has restarted,
  /// and without `remembered` all do in turn 0.
  Result operator()(const SparseRows& observation, const TimeStep& now, int turn);

  const ActorCritic& model() const { return model_; }
  const Tensor& remembered() const { return remembered_; }

 private:
  Result run(const SparseRows& observation, const Tensor& outcome) const;
  Result replay(const SparseRows& observation, const Tensor& outcome);

  const ActorCritic& model_;
  Tensor weights_, remembered_, state_;

  // A graph of general ops is slow one op at a time, so outside a recorded step it is recorded by itself.
  std::optional<Recording> recording_;
  SparseRows observation_;
  Tensor outcome_;
  Result result_;
};

}  // namespace acerlab::rl
