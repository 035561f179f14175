// Episodic natural actor-critic (Weisz 2017, Algorithm 8), and the off-policy form proposed in section 5.1.3.
//
// With ψ_n = Σ_t ∇log π(a_t) and return R_n for each of N episodes, the natural gradient is the w that
// minimises mean (R_n − ψ_n·w − J)² + ridge·|w|². Centring ψ and R removes the baseline J. Weights far
// outnumber episodes, so this solves the dual, (ΨΨ' + N·ridge·I)·α = R, and takes w = Ψ'α.
//
// Off-policy, the episodes come from replay, each weighted by its truncated importance ratio min(c, Π_t ρ_t).
// The weights apply to whole episodes, since only then is J one constant. Truncating and normalising them
// bounds their variance. engine/tensor.h explains the learner and channel axes.
#include <Eigen/Cholesky>

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "rl/actions.h"
#include "rl/algorithms/built_in.h"
#include "rl/update.h"

namespace acerlab::rl {
namespace {

/// The number of episodes per backward pass, one per channel. It bounds the memory.
constexpr int kChannelsAtOnce = 16;

/// Returns [episodes, learners, rows, 1]: 1 where the row belongs to the episode, and 0 elsewhere.
Tensor membership(const Batch& batch) {
  const std::vector<Segment> segments = batch.segments.to_host<Segment>();
  const std::vector<int> order = batch.order.to_host<int>();
  const std::vector<int> drawn = batch.segments.live().to_host<int>();
  const Shape shape = batch.rows().with(kChannels, batch.segments.rows());
  const std::size_t rows = shape[kRows];
  std::vector<float> members(shape.elements());
  for (int learner = 0; learner < shape[kLearners]; ++learner) {
    for (int episode = 0; episode < drawn[learner]; ++episode) {
      const auto [begin, end] = segments[learner * shape[kChannels] + episode];
      float* const own = &members[(episode * shape[kLearners] + learner) * rows];
      for (int turn = begin; turn < end; ++turn) own[order[learner * rows + turn]] = 1;
    }
  }
  return Tensor::from_host(batch.mask.device(), shape, members).with_live(batch.mask.live());
}

/// Returns α, [learners, 1, N], from the Gram matrices [learners, N, N] and the returns [learners, N, 1].
Tensor solve(const Tensor& gram, const Tensor& returns, const std::vector<double>& ridges) {
  const int n = gram.rows();
  const std::vector<float> grams = gram.to_host();
  std::vector<float> values = returns.to_host();
  for (std::size_t first = 0; first < values.size(); first += n) {
    Eigen::MatrixXd system = Eigen::Map<const Eigen::MatrixXf>(&grams[first * n], n, n).cast<double>();
    system.diagonal().array() += n * ridges[first / n];
    Eigen::Map<Eigen::VectorXf> own(&values[first], n);
    own = Eigen::VectorXd(system.ldlt().solve(Eigen::VectorXd(own.cast<double>()))).cast<float>();
  }
  return Tensor::from_host(gram.device(), {gram.learners(), 1, n}, values);
}

/// Returns the sum of `x` over each episode's turns, [learners, episodes, 1].
Tensor by_episode(const Tensor& members, const Operand& x) {
  return swap_axes(sum(members * x, kRows), kChannels, kRows);
}

/// Returns the episodes' weights, [learners, episodes, 1], with mean 1. Unfilled batch entries get 0.
Tensor importance(const UpdateInputs& inputs, const Tensor& members, const Tensor& rho) {
  constexpr float kTiny = 1e-30F, kAbsent = -1e30F;
  const Tensor log_rho = where(inputs.batch.turns.field(&Turn::acted), log(maximum(rho, kTiny)), 0);
  const Tensor log_c = log(maximum(inputs.hyperparameters["truncation"], kTiny));
  const Tensor cut = minimum(by_episode(members, log_rho), log_c);
  const Tensor logs = where(by_episode(members, 1), cut, kAbsent);
  const Tensor weights = exp(logs - max(logs, kRows));
  return weights / mean(weights, kRows);
}

template <bool kOffPolicy>
Descent descent(const UpdateInputs& inputs) {
  const Batch& batch = inputs.batch;
  const Actions actions(inputs.model, batch);
  const Tensor weights = variable(inputs.weights);
  const Heads heads = inputs.model({batch.observation, batch.payload_rows, weights}).heads;
  const Sum log_pi = actions.log_pi(heads);
  const Tensor log_pi_taken = dot(actions.taken(), log_pi);

  // From here on, each row is an episode.
  const Tensor members = membership(batch);
  const int episodes = members.channels();
  const Tensor psi = Tensor::empty(weights.device(), weights.shape().with(kRows, episodes));
  for (int first = 0; first < episodes; first += kChannelsAtOnce) {
    const int end = std::min(first + kChannelsAtOnce, episodes);
    const Tensor part = backward({{log_pi_taken, slice(members, kChannels, first, end)}}, {weights}).front();
    copy_into(slice(psi, kRows, first, end), swap_axes(part, kChannels, kRows));
  }
  const Tensor rewards = inputs.hyperparameters["reward-scale"] * batch.turns.field(&Turn::reward);
  const Tensor returns = by_episode(members, rewards);

  Tensor weight, root;
  if (kOffPolicy) {
    const Tensor rho =
        actions.ratio(stop_gradient(actions.probability_taken(probability(log_pi))), actions.behaviour());
    weight = importance(inputs, members, rho);
    root = exp(0.5F * log(weight));
  }
  const auto centre = [&](const Tensor& x) {
    return weight ? (x - mean(weight * x, kRows)) * root : x - mean(x, kRows);
  };
  const Tensor centred = centre(psi);
  const Tensor alpha =
      solve(matmul(centred, transpose(centred)), centre(returns), inputs.hyperparameters.values("ridge"));
  return {{matmul(-alpha, centred)}};
}

void set_defaults(Defaults& own) {
  own.settings.episodes_per_step = 50;
  own.settings.weight_deviation = 0.2F;
  own.learner.adam.learning_rate = 3;
  own.segment = 1000;  // eNAC has no critic to bootstrap from, so it needs whole episodes
}

}  // namespace

Algorithm enac() {
  return {.name = "enac",
          .engine = {.descent = descent<false>,
                     .heads = HeadSet::kPolicy,
                     .on_policy = true,
                     .uses_host = true,
                     .adam = false},
          .set_defaults = set_defaults,
          .knobs = {{"ridge", "What is added to the diagonal of the Fisher matrix", 1, 1e-6}}};
}

Algorithm enac_er() {
  Algorithm algorithm = enac();
  algorithm.name = "enac-er";
  algorithm.engine.descent = descent<true>;
  algorithm.engine.on_policy = false;
  algorithm.features = {Feature::kTruncation, Feature::kActing};
  algorithm.set_defaults = [](Defaults& own) {
    set_defaults(own);
    own.settings.acting = Acting::kSampled;
    own.learner.exploration.start = 0;
    own.learner.adam.learning_rate = 1.5F;
    own.settings.episodes_per_step = 25;
    own.settings.batch_episodes = own.settings.replay_episodes = 100;
  };
  return algorithm;
}

}  // namespace acerlab::rl
