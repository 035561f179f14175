// Policies and values over master actions, in general ops. A master action is a pair (s, p) of a summary
// action and a payload, or just s where that takes none. Whatever depends on it is kept as two factors,
// [turns, summary actions] and [turns, payloads], so nothing is ever as wide as the master actions.
#pragma once

#include <string>

#include "engine/ops.h"
#include "engine/views.h"
#include "rl/actor_critic.h"

namespace acerlab::rl {

/// f(s, p) = summary(s) + payload(p), as Q and log π are.
struct Sum {
  Tensor summary, payload;
  Tensor along(int s) const { return slice(summary, kCols, s, s + 1) + payload; }
};

/// A probability, summary(s)·payload(p).
struct Product {
  Tensor summary, payload;
  Tensor along(int s) const { return slice(summary, kCols, s, s + 1) * payload; }
};

/// Weights w(s, p), summed over the payloads and over the summary actions that take one.
struct Marginals {
  Tensor summary, payload;
};

/// Σ_a w(a)·f(a) for each turn, which needs no more of w than its marginals.
inline Tensor dot(const Marginals& w, const Sum& f) {
  return sum(w.summary * f.summary, kCols) + sum(w.payload * f.payload, kCols);
}

inline Product probability(const Sum& log_pi) { return {exp(log_pi.summary), exp(log_pi.payload)}; }

/// An InputError, which names `user`, if there are too many payloads to give each a column.
void require_few_payloads(const kernels::PayloadSpace& space, const std::string& user);

/// The actions of a batch: those that were allowed, those taken, and the behaviour that chose them.
class Actions {
 public:
  Actions(const ActorCritic& model, const Batch& batch);

  Sum q(const Heads& heads) const;
  Sum log_pi(const Heads& heads) const;
  Marginals marginals(const Product& pi) const;
  /// Summed over the turns. It takes both forms, which callers have already.
  Tensor entropy(const Product& pi, const Sum& log_pi) const { return -sum(dot(marginals(pi), log_pi)); }
  /// No gradient leaves the extra row of a truncated segment, which is there only for its value. The
  /// losses need not mind it, though their own values then mean nothing. `q` and `log_pi` see to this.
  Tensor taught(const Tensor& head) const;

  /// All the weight on a_t.
  Marginals taken() const;
  /// The probability of a_t.
  Tensor chance_taken(const Product& pi) const;

  /// μ is the sum of these two. The first ignores the mask, since it only ever meets π, which is 0 there.
  struct Behaviour {
    Product explore, exploit;
  };
  Behaviour behaviour() const;
  /// ρ_t = π(a_t) / μ(a_t).
  Tensor ratio(const Tensor& pi_taken, const Behaviour& mu) const;

  Tensor each_payload(float value) const;

 private:
  Tensor per_payload(const Tensor& head) const;

  const ActionSpace& space_;
  const Batch& batch_;
  Tensor summary_, payload_;
};

}  // namespace acerlab::rl
