// The row kernel (see README.md) of ChooseActions in kernels/acting.h. kernels/turn.h explains the actions.

#include "kernels/rows/softmax-inl.h"

ACERLAB_LANES_BEGIN

/// Returns the first argmax among the entries that the mask allows. It is an allowed entry even with NaNs.
ACERLAB_LANES int likeliest(const float* logits, const float* mask, int size) {
  const float peak = largest_allowed(logits, mask, size);
  Floats first = static_cast<float>(size - 1);
  for (const Chunk at : chunks(size))
    first = select(allowed(at, mask) && !(at.load(logits) < peak), min(first, at.index()), first);
  return static_cast<int>(-largest(-first));
}

/// Samples by inverse CDF: returns the last index with positive weight whose predecessors sum to at most
/// `draw`, so rounding can never select a zero weight. Returns `otherwise` if all weights are zero.
ACERLAB_LANES int pick(const float* weights, int size, float draw, int otherwise) {
  Floats last = -1;
  float before = 0;
  for (const Chunk at : chunks(size)) {
    Floats running = at.load(weights);
    for (int by = 1; by < kLanes; by *= 2) running += shift_up(running, by, 0.0F);
    // Every lane must take part in the shift, so it cannot go after the short-circuiting && below.
    const Floats ahead = before + shift_up(running, 1, 0.0F);
    last = select(at.load(weights) > 0 && ahead <= draw, at.index(), last);
    before += last_lane(running);
  }
  const float found = largest(last);
  return found < 0 ? otherwise : static_cast<int>(found);
}

ACERLAB_LANES std::uint64_t likeliest_payload(const ActionSpace& space, const float* logits) {
  if (space.head == PayloadHead::kJoint) return likeliest(logits, nullptr, space.payloads());
  std::uint64_t payload = 0;
  for (int slot = 0; slot < space.slots; ++slot) payload |= std::uint64_t{logits[slot] > 0} << slot;
  return payload;
}

/// Writes each slot's probability to `mu`, and samples a payload by drawing each slot independently.
ACERLAB_LANES std::uint64_t sample_slots(int slots, const float* logits, float* mu, Random& random) {
  for (const Chunk at : chunks(slots)) at.store(mu, sigmoid(at.load(logits)));
  sync_lanes();
  std::uint64_t payload = 0;
  for (int slot = 0; slot < slots; ++slot) payload |= std::uint64_t{random.chance(mu[slot])} << slot;
  return payload;
}

/// Samples an action from the policy, and stores the policy's probabilities as the behaviour policy μ.
ACERLAB_LANES Action sample(const ChooseActions& op, int learner, int row, Action greedy, Random& random) {
  const ActionSpace& space = op.space;
  float* mu = op.mu_summary.row(learner, row);
  softmax(op.heads.policy.row(learner, row), op.mask.row(learner, row), space.summaries(), mu);
  const int summary = pick(mu, space.summaries(), random.uniform(), greedy.summary);
  if (!space.master) return {summary, 0};

  const float* logits = op.heads.payload_policy.row(learner, row);
  mu = op.mu_payload.row(learner, row);
  if (space.samples > 0) return {summary, sample_slots(space.slots, logits, mu, random)};
  if (space.head == PayloadHead::kJoint) {
    softmax(logits, nullptr, space.payloads(), mu);
  } else {
    spell_out(space.slots, mu, 1, [logits](Floats pi, int slot, Floats bit) {
      return pi * sigmoid((2 * bit - 1) * logits[slot]);
    });
  }
  const int payload = pick(mu, space.payloads(), random.uniform(), static_cast<int>(greedy.payload));
  return {summary, static_cast<std::uint64_t>(payload)};
}

ACERLAB_LANES Action explore(const ActionSpace& space, const float* mask, Random& random) {
  if (space.explores_payloads) {
    float left = random.uniform() * choices_of(space, mask);
    int summary = 0;
    for (int next = 0; next < space.summaries() && left >= 0; ++next) {
      if (mask[next] > 0) left -= space.takes_payload(summary = next) ? space.payload_choices() : 1;
    }
    return {summary, random.bits64() & space.all_slots()};
  }
  const int choice = random.below(static_cast<int>(dot(mask, mask, space.summaries())));
  const int summary = pick(mask, space.summaries(), static_cast<float>(choice), 0);
  return {summary, random.bits64() & space.all_slots()};
}

ACERLAB_LANES void choose_action(const ChooseActions& op, int learner, int row) {
  const ActionSpace& space = op.space;
  const float* mask = op.mask.row(learner, row);
  const Action greedy{likeliest(op.heads.policy.row(learner, row), mask, space.summaries()),
                      space.master ? likeliest_payload(space, op.heads.payload_policy.row(learner, row)) : 0};
  Action action = greedy;
  float epsilon = 0;
  if (op.turns) {
    const int episode = op.first(learner) + row;
    Random random(op.seeds(learner), Purpose::kExploration, episode, op.turn);
    epsilon = op.exploration(learner).epsilon(episode);
    if (op.mu_summary) action = sample(op, learner, row, greedy, random);
    if (random.chance(epsilon)) action = explore(space, mask, random);
  }
  if (!space.takes_payload(action.summary)) action.payload = 0;
  if (!leads()) return;
  op.actions(learner, row) = action;
  if (op.turns) {
    op.turns(learner, row) = {
        action.payload, greedy.payload, action.summary, greedy.summary, epsilon, 0, 1, 0};
  }
}

ACERLAB_LANES void choose_actions(const ChooseActions& op) {
  for_each_row(op.heads.policy, [&](int learner, int row) { choose_action(op, learner, row); });
}

ACERLAB_LANES_END
