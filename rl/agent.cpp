#include "rl/agent.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "engine/acer.h"
#include "engine/check.h"
#include "engine/ops.h"
#include "rl/actor.h"

namespace acerlab::rl {
namespace {

using Rated = std::vector<RatedAction>;

template <class T>
Tensor row(std::span<const T> values) {
  return Tensor::from_host(Device::cpu(), {static_cast<int>(values.size())},
                           std::vector(values.begin(), values.end()));
}

/// Keeps the `count` most probable actions. Ties keep their order.
void keep_likeliest(Rated& rated, int count) {
  std::ranges::stable_sort(rated, std::greater(), &RatedAction::probability);
  rated.resize(std::min<std::size_t>(rated.size(), count));
}

/// Returns the `count` actions with the largest Q, and gives the first probability 1.
Rated greedy(Rated rated, int count) {
  std::ranges::stable_sort(rated, std::greater(), &RatedAction::q);
  for (RatedAction& one : rated) one.probability = &one == rated.data() ? 1 : 0;
  keep_likeliest(rated, count);
  return rated;
}

Observed observed(std::span<const kernels::Cell> cells, std::span<const float> mask) {
  return {{cells.begin(), cells.end()}, {mask.begin(), mask.end()}};
}

/// Rates a head's allowed outputs by their softmax. `name` maps an output's index to its action.
Rated rate_outputs(const Tensor& policy, const Tensor& q, std::span<const float> mask, Action (*name)(int)) {
  const std::vector<float> log_pi = log_softmax(policy, mask.empty() ? Tensor() : row(mask)).to_host();
  const std::vector<float> values = q.to_host();
  Rated rated;
  double total = 0;
  for (int i = 0; i < std::ssize(log_pi); ++i) {
    if (!mask.empty() && mask[i] == 0) continue;
    total += rated.emplace_back(RatedAction{name(i), std::exp(double{log_pi[i]}), values[i]}).probability;
  }
  // Samplers such as NumPy's demand a sum of 1 in double precision.
  for (RatedAction& output : rated) output.probability /= total;
  return rated;
}

/// Finds the `count` most probable payloads (bit sets). The bits are independent, so beam search is exact.
Rated likeliest_slot_sets(const Heads& heads, int count) {
  const std::vector<float> logits = heads.payload_policy.to_host();
  const std::vector<float> q = heads.payload_q.to_host();
  Rated beam{{{}, 1, 0}};
  for (std::size_t slot = 0; slot < logits.size(); ++slot) {
    Rated longer;
    for (const auto& [action, probability, value] : beam) {
      for (const std::uint64_t stated : {0, 1}) {
        const double side = stated == 1 ? 0.5 : -0.5;
        longer.push_back({{0, action.payload | stated << slot},
                          probability / (1 + std::exp(-2 * side * logits[slot])),
                          value + side * q[slot]});
      }
    }
    keep_likeliest(longer, count);
    beam = std::move(longer);
  }
  return beam;
}

Rated likeliest_payloads(const ActionSpace& space, const Heads& heads, int count) {
  if (!space.master) return {};
  if (space.head == PayloadHead::kSlots) return likeliest_slot_sets(heads, count);
  Rated payloads = rate_outputs(heads.payload_policy, heads.payload_q, {}, [](int payload) {
    return Action{0, static_cast<std::uint64_t>(payload)};
  });
  keep_likeliest(payloads, count);
  return payloads;
}

}  // namespace

Agent::Agent(const Policy& policy)
    : heads_(policy.architecture.heads), cells_(static_cast<int>(policy.spaces.cells.size())) {
  if (policy.arrays) {
    q_ = policy.q_function();
  } else {
    model_.emplace(Device::cpu(), policy.spaces, policy.architecture);
    weights_ = row<float>(policy.weights);
    state_.resize(model_->state_size());
  }
}

SparseRows Agent::sparse_row(std::span<const kernels::Cell> observation) const {
  std::vector cells(observation.begin(), observation.end());
  const std::vector count{static_cast<int>(cells.size())};
  cells.emplace_back();  // a tensor cannot be empty
  return {row<kernels::Cell>(cells), row<int>(count), cells_};
}

ActorCritic::Step Agent::step(std::span<const kernels::Cell> observation, const Tensor& weights) const {
  ActorCritic::Step step =
      model_->step(weights, sparse_row(observation), state_.empty() ? Tensor() : row<float>(state_));
  if (model_->graph() &&
      std::ranges::any_of(step.heads.policy.to_host(), [](float x) { return std::isnan(x); }))
    throw InputError(
        "the network gives NaN for this observation, as an Embedding does for a number outside its range");
  return step;
}

void Agent::observe(std::span<const kernels::Cell> observation) {
  if (!state_.empty()) state_ = step(observation, weights_).state.to_host();
}

void Agent::remember(std::span<const float> state) {
  if (state.size() != state_.size())
    throw InputError("the state has {} numbers; give {}", state.size(), state_.size());
  if (!std::ranges::all_of(state, [](float value) { return std::isfinite(value); }))
    throw InputError("the state holds a number that is not finite");
  std::ranges::copy(state, state_.begin());
}

Action Agent::act(std::span<const kernels::Cell> observation, std::span<const float> mask) const {
  if (q_) return best_of(q_(observed(observation, mask)));
  const Heads heads = step(observation, model_->actor_part(weights_)).heads;
  return greedy_actions(model_->space(), heads, row(mask)).to_host<Action>().front();
}

double Agent::value(std::span<const kernels::Cell> observation, std::span<const float> mask) const {
  if (q_ || heads_ == HeadSet::kQ || heads_ == HeadSet::kPolicy)
    return likeliest(observation, mask, 1).front().q;
  const Turns turn{sparse_row(observation), row(mask),
                   Tensor::filled(Device::cpu(), {1}, Turn{.epsilon = 1})};
  const Heads heads = step(observation, weights_).heads;
  if (heads_ == HeadSet::kPolicyAndValue) return heads.q.to_host().front();
  return assess(model_->space(), heads, turn).turns.to_host<Assessment>().front().value;
}

Rated Agent::likeliest(std::span<const kernels::Cell> observation, std::span<const float> mask,
                       int count) const {
  Rated rated;
  if (q_) {
    for (const auto& [action, q] : q_(observed(observation, mask))) rated.push_back({action, 0, q});
    return greedy(std::move(rated), count);
  }
  Heads heads = step(observation, weights_).heads;
  if (heads_ == HeadSet::kPolicy || heads_ == HeadSet::kPolicyAndValue) {
    heads.q = heads.policy * NAN;
    if (heads.payload_policy) heads.payload_q = heads.payload_policy * NAN;
  }
  Check("likeliest", weights_).is("mask", row(mask), heads.policy.shape());
  const Rated payloads = likeliest_payloads(model_->space(), heads, count);
  // A Q-only network defines a payload's Q relative to the best payload's.
  const double base = heads_ == HeadSet::kQ && !payloads.empty() ? payloads.front().q : 0;
  for (const RatedAction& summary : rate_outputs(heads.policy, heads.q, mask, [](int index) {
         return Action{index, 0};
       })) {
    if (std::ranges::count(model_->informs(), summary.action.summary) == 0) {
      rated.push_back(summary);
      continue;
    }
    for (const auto& [action, probability, q] : payloads)
      rated.push_back({{summary.action.summary, action.payload},
                       summary.probability * probability,
                       summary.q + (q - base)});
  }
  if (heads_ == HeadSet::kQ) return greedy(std::move(rated), count);
  keep_likeliest(rated, count);
  return rated;
}

}  // namespace acerlab::rl
