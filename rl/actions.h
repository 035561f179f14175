// Policies and values over master actions, built from general ops. A master action is a discrete choice s
// (the summary action) and, if s takes one, a bit set p (the payload). A function of it is kept as two
// factors, [turns, summary actions] and [turns, payloads]. docs/acer.md defines π, μ and ρ.
#pragma once

#include <string>

#include "engine/ops.h"
#include "engine/views.h"
#include "rl/actor_critic.h"

namespace acerlab::rl {

/// An additive function f(s, p) = summary(s) + payload(p), such as Q or log π.
struct Sum {
  Tensor summary, payload;
  Tensor along(int s) const { return slice(summary, kCols, s, s + 1) + payload; }
};

/// A probability of the form summary(s)·payload(p).
struct Product {
  Tensor summary, payload;
  Tensor along(int s) const { return slice(summary, kCols, s, s + 1) * payload; }
};

/// The marginals of weights w(s, p): `summary` sums over p, and `payload` over the s that take a payload.
struct Marginals {
  Tensor summary, payload;
};

/// Returns Σ_a w(a)·f(a) for each turn, which depends only on the marginals of w.
inline Tensor dot(const Marginals& w, const Sum& f) {
  return sum(w.summary * f.summary, kCols) + sum(w.payload * f.payload, kCols);
}

inline Product probability(const Sum& log_pi) { return {exp(log_pi.summary), exp(log_pi.payload)}; }

/// Throws InputError, naming `user`, if there are too many payloads to give each one a column.
void require_few_payloads(const kernels::PayloadSpace& space, const std::string& user);

/// Describes a batch's actions: which were allowed, which were taken, and the policy that chose them.
class Actions {
 public:
  Actions(const ActorCritic& model, const Batch& batch);

  Sum q(const Heads& heads) const;
  Sum log_pi(const Heads& heads) const;
  Marginals marginals(const Product& pi) const;
  /// Returns the entropy summed over the turns. It takes both π and log π, since callers have both.
  Tensor entropy(const Product& pi, const Sum& log_pi) const { return -sum(dot(marginals(pi), log_pi)); }
  /// Stops the gradient in the extra row that ends a truncated episode and only supplies a bootstrap value.
  /// Losses then need not mask that row, though their values include it. `q` and `log_pi` call this.
  Tensor without_bootstrap_gradient(const Tensor& head) const;

  /// Returns one-hot weights on the action taken.
  Marginals taken() const;
  /// Returns `dot(taken(), f)`, without building the weights.
  Tensor value_taken(const Sum& f) const;
  /// Returns the probability of the action taken.
  Tensor probability_taken(const Product& pi) const;

  /// The behaviour policy μ is the sum of both. `explore` ignores the mask, since π is 0 on masked actions.
  struct Behaviour {
    Product explore, exploit;
  };
  Behaviour behaviour() const;
  /// Returns the importance ratio ρ_t = π(a_t) / μ(a_t).
  Tensor ratio(const Tensor& pi_taken, const Behaviour& mu) const;

  Tensor each_payload(float value) const;

 private:
  Tensor per_payload(const Tensor& head) const;

  const ActionSpace& space_;
  const Batch& batch_;
  Tensor summary_, payload_;
};

}  // namespace acerlab::rl
