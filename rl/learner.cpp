#include "rl/learner.h"

#include <fmt/core.h>

#include "engine/error.h"
#include "engine/ops.h"
#include "engine/phase.h"
#include "rl/members.h"

namespace acerlab::rl {
namespace {

Tensor copy_of(const Tensor& tensor) {
  Tensor copy = Tensor::empty(tensor.device(), tensor.shape());
  copy_into(copy, tensor);
  return copy;
}

}  // namespace

Learner::Learner(Device device, const Spaces& spaces, const Settings& settings,
                 const std::vector<Member>& members)
    : settings_(settings),
      model_(device, spaces, settings.architecture),
      scalars_(per_learner(device, of_each(members, &Member::acer))),
      weights_(
          model_.parameters().initial(device, of_each(members, &Member::seed), settings.weight_deviation)),
      average_(copy_of(model_.actor_part(weights_))),
      adam_(weights_, of_each(members, &Member::adam), average_) {
  if (settings.algorithm == Algorithm::kAcerComposed && model_.space().samples > 0) {
    throw InputError(fmt::format(
        "acer-composed visits every payload, so it takes at most {} payload slots, not {}; use --algo acer",
        kernels::kMaxExactSlots, model_.space().slots));
  }
}

Descent Learner::update(const Batch& batch) const {
  const Phase phase("update");
  const AcerInputs inputs{
      model_, batch, weights_, average_, scalars_, settings_.trace, settings_.trust_region};
  Descent found = settings_.algorithm == Algorithm::kAcer ? descent(inputs) : composed_descent(inputs);
  adam_.step(found.direction);
  return found;
}

}  // namespace acerlab::rl
