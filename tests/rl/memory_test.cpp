// Networks with memory: acting, replay and the update must all see the same states.
#include <random>

#include "engine/autodiff.h"
#include "engine/nn/modules.h"
#include "engine/views.h"
#include "rl/agent.h"
#include "rl/host_environment.h"
#include "tests/rl/support.h"

namespace acerlab::test {
namespace {

ACERLAB_BACKEND_SUITE(Memories)

/// Shows its step from 1 on, and a random number. An episode is terminated or truncated after 1 to 7 steps.
class Noise : public rl::World {
 public:
  rl::StepResult reset(std::uint32_t seed) override {
    random_.seed(seed);
    steps_ = 0;
    last_ = 1 + static_cast<int>(random_() % 7);
    return {seen()};
  }
  rl::StepResult step(int action) override {
    const rl::Status ending = last_ % 3 == 0 ? rl::Status::kTruncated : rl::Status::kTerminal;
    const rl::Status status = ++steps_ == last_ ? ending : rl::Status::kRunning;
    return {seen(), {}, {static_cast<float>(action), status}};
  }

 private:
  std::vector<float> seen() {
    return {static_cast<float>(steps_ + 1), 1 - static_cast<float>(random_() % 3) * 0.9F};
  }

  std::mt19937 random_{1};
  int steps_ = 0, last_ = 0;
};

/// Plays two of those as a vector environment does, so that episodes end in the middle of segments.
class NoisePair : public rl::VectorWorld {
 public:
  std::vector<rl::StepResult> reset(std::uint32_t seed) override {
    seed_ = seed;
    last_ = {worlds_[0].reset(++seed_), worlds_[1].reset(++seed_)};
    return last_;
  }
  std::vector<rl::StepResult> step(std::span<const rl::Action> actions) override {
    for (int i = 0; i < 2; ++i)
      last_[i] = last_[i].outcome.status == rl::Status::kRunning ? worlds_.at(i).take(actions[i])
                                                                 : worlds_.at(i).reset(++seed_);
    return last_;
  }

 private:
  std::array<Noise, 2> worlds_;
  std::vector<rl::StepResult> last_;
  std::uint32_t seed_ = 0;
};

rl::HostEnvironment noise(bool as_vector) {
  const rl::Spaces spaces{
      .cells = {"step", "noise"}, .summary_actions = {"a", "b"}, .horizon = 9, .segment = 4};
  if (as_vector) return {spaces, [] { return std::make_unique<NoisePair>(); }, 2};
  return {spaces, [] { return std::make_unique<Noise>(); }};
}

/// Has a linear recurrence, a GRU in a loop with two other states, and a state that only delays.
nn::Outputs tangled(const Tensor& x, const rl::Spaces& /*spaces*/) {
  const Tensor first = nn::MinGru{"first", 3}(x);
  const Tensor a = nn::state("a", 2), b = nn::state("b", 2), delayed = nn::state("delayed", 3);
  const Tensor mixed = tanh(nn::Gru{"mix", 2}(concat({first, b})));
  nn::keep(a, mixed);
  nn::keep(b, a * mixed + 0.5F);
  nn::keep(delayed, first);
  return {{rl::kFeatures, concat({mixed, delayed})}};
}

std::vector<rl::Architecture> architectures() {
  const auto gru = [](const Tensor& x, const rl::Spaces&) {
    return nn::Outputs{{rl::kFeatures, nn::Gru{"gru", 35}(x)}};
  };
  return {{.hidden = {6, 5}, .memory = rl::MemoryKind::kGru, .memory_units = 3},
          {.network = rl::NetworkKind::kModule, .module = gru},
          {.network = rl::NetworkKind::kModule, .module = tangled}};
}

rl::Settings settings_for(const rl::Architecture& architecture, int updates) {
  return {.architecture = architecture,
          .weight_deviation = 0.5F,
          .acting = rl::Acting::kSampled,
          .batch_episodes = 5,
          .replay_episodes = 8,
          .episodes_per_step = 2,
          .updates_per_step = updates};
}

/// Calls `check` on two learners that have played without learning, for each network and kind of environment.
void for_each_population(Device device, const std::function<void(const rl::Population&)>& check) {
  const Corridor corridor({.limits = {2, 3, 6}});
  const rl::HostEnvironment single = noise(false), vector = noise(true);
  int number = 0;
  for (const rl::Environment* environment :
       std::vector<const rl::Environment*>{&corridor, &single, &vector}) {
    for (const rl::Architecture& architecture : architectures()) {
      SCOPED_TRACE(number++);
      rl::Population population(device, *environment, settings_for(architecture, 0),
                                {learner_settings(0), learner_settings(1)});
      run(population, 4);
      check(population);
    }
  }
}

TEST_P(Memories, ActingForgetsExactlyWhenAnEpisodeBegins) {
  for (const bool as_vector : {false, true}) {
    const rl::HostEnvironment environment = noise(as_vector);
    rl::Population population(device(), environment, settings_for(architectures().back(), 0),
                              {learner_settings(0)});
    run(population, 4);
    std::vector agents(2, rl::Agent(population.policies()[0]));
    int episodes = 0;
    for (int slot = 0; const rl::HostEpisode& segment : population.replay().episodes(0)) {
      rl::Agent& agent = agents[slot++ % 2];
      for (const auto& [cells, mask, turn, mu_summary, mu_payload] : segment) {
        if (turn.acted == 0) continue;
        if (cells[0].value == 1) {
          agent.forget();
          ++episodes;
        }
        const rl::RatedAction best = agent.likeliest(cells, mask, 1).front();
        EXPECT_TRUE(near(mu_summary[best.action.summary], best.probability, 1e-5)) << "slot " << slot;
        agent.observe(cells);
      }
    }
    EXPECT_GT(episodes, 4);
  }
}

TEST_P(Memories, AnUpdateFindsThePolicyThatActed) {
  for_each_population(device(), [](const rl::Population& population) {
    const Batch batch = population.replay().sample();
    const rl::Learner& learner = population.learner();
    const Heads heads =
        learner.model().along(batch)({batch.observation, batch.payload_rows, learner.weights()}).heads;
    const Tensor errors = abs(softmax(heads.policy, batch.mask) - batch.mu_summary);
    EXPECT_TRUE(near(sum(where(batch.turns.field(&Turn::acted), errors, 0)), {0, 0}, 1e-5));
  });
}

/// Returns the gradient of the sum of Q's squares for one learner, found on the CPU one turn at a time.
Tensor gradient_by_turns(const nn::Model& model, const Tensor& all_weights, const Batch& batch, int learner) {
  const auto own = [learner](const Tensor& x) {
    return slice(x.with_live({}), kLearners, learner, learner + 1);
  };
  const auto on_cpu = [&](const Tensor& x) {
    return Tensor::from_host(Device::cpu(), own(x).shape(), own(x).to_host());
  };
  const Tensor weights = variable(on_cpu(all_weights)), x = on_cpu(to_dense(batch.observation));
  const std::vector order = own(batch.order).to_host<int>();
  const std::vector turns = own(batch.turns).to_host<Turn>();
  Tensor loss = zeros(Device::cpu(), {1});
  for (int i = 0; const Segment segment : own(batch.segments).to_host<Segment>()) {
    Tensor state = batch.state ? slice(on_cpu(batch.state), kRows, i, i + 1) : Tensor();
    ++i;
    for (const int row : std::span(order).subspan(segment.begin, segment.end - segment.begin)) {
      nn::Outputs outputs = model(weights, slice(x, kRows, row, row + 1), state);
      loss = loss + sum(square(outputs["q"]));
      state = turns[row].acted == 1 ? outputs[nn::Model::kState] : Tensor();
    }
  }
  return gradients({loss}, {weights}).front();
}

TEST_P(Memories, TheGradientFlowsThroughTimeAsItDoesTurnByTurn) {
  for_each_population(device(), [](const rl::Population& population) {
    const Batch batch = population.replay().sample();
    const nn::Model& model = *population.learner().model().graph();
    const Tensor weights = variable(population.learner().weights());
    const Tensor found = gradients({sum(square(model(weights, batch)["q"]))}, {weights}).front();
    for (int learner = 0; learner < 2; ++learner) {
      const Tensor expected = gradient_by_turns(model, weights, batch, learner);
      EXPECT_TRUE(near(slice(found, kLearners, learner, learner + 1), expected,
                       1e-5 * max(abs(expected)).to_host()[0]));
    }
  });
}

TEST_P(Memories, UpdatesRenewTheStatesThatOtherWeightsStored) {
  for (const bool as_vector : {false, true}) {
    const rl::HostEnvironment environment = noise(as_vector);
    rl::Settings settings = settings_for(architectures().front(), 0);
    settings.batch_episodes = settings.replay_episodes;
    const auto states_of = [](const rl::Population& own) { return own.replay().counters().back().second; };
    const auto scale = [](const rl::Population& own) {
      copy_into(own.learner().weights(), own.learner().weights() * 1.5F);
    };
    rl::Population stale(device(), environment, settings, {{.seed = 4, .adam = {.learning_rate = 0}}});
    rl::Population fresh(device(), environment, settings, {{.seed = 4}});
    scale(fresh);
    run(fresh, 4);
    run(stale, 4);
    scale(stale);
    EXPECT_FALSE(near(states_of(stale), states_of(fresh), 1e-3));
    for (int update = 0; update < 2; ++update) {
      const Batch batch = stale.replay().sample();
      stale.replay().refresh(batch, stale.learner().update(batch).states);
    }
    EXPECT_TRUE(near(states_of(stale), states_of(fresh), 1e-5));
  }
}

TEST_P(Memories, ARunResumesToTheSameBitsWithOrWithoutARecording) {
  const rl::HostEnvironment environment = noise(false);
  for (const rl::Architecture& architecture : architectures()) {
    rl::Settings settings = settings_for(architecture, 1);
    const auto start = [&] {
      return rl::Trainer(device(), environment, settings, {learner_settings(0), learner_settings(1)}, 1);
    };
    rl::Trainer unbroken = start();
    unbroken.train(6);
    settings.recorded = false;
    rl::Trainer resumed = start();
    resumed.restore([&](int learner) { return unbroken.checkpoint(learner); });
    const auto before = weights_of(resumed);
    unbroken.train(6);
    resumed.train(6);
    EXPECT_NE(weights_of(resumed), before);
    EXPECT_EQ(weights_of(resumed), weights_of(unbroken));
  }
}

}  // namespace
}  // namespace acerlab::test
