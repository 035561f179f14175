// The fused network, and Adam on its weights.
#include <numbers>
#include "engine/autodiff.h"
#include "engine/ops.h"
#include "engine/views.h"
#include "tests/engine/errors.h"
#include "tests/kernels/agreement.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

ACERLAB_BACKEND_SUITE(FusedNetwork)

/// Through the heads whose cotangents are present.
Tensor gradient_of(const NetworkProblem& problem) {
  Network::Inputs inputs = problem.inputs;
  inputs.weights = variable(inputs.weights);
  const std::vector<Tensor> heads = problem.network(inputs).heads;
  std::vector<Seed> seeds;
  for (std::size_t i = 0; i < heads.size(); ++i) {
    if (problem.cotangents[i]) seeds.push_back({heads[i], problem.cotangents[i]});
  }
  return backward(seeds, {inputs.weights}).front();
}

std::vector<Rows> rows_of_each(const Network& network, const std::vector<Tensor>& cotangents, int learner,
                               int channel = 0) {
  auto layer = network.parameters().layers().end() - std::ssize(cotangents);
  std::vector<Rows> rows(cotangents.size());
  for (std::size_t i = 0; i < rows.size(); ++i)
    rows[i] = rows_of(as_floats(cotangents[i], layer++->out), learner, channel);
  return rows;
}

bool runs_on_tensor_cores(const NetworkProblem& problem) {
  const auto launches = launches_of([&] { problem.network(problem.inputs); });
  return !launches.empty() && launches.front().first == "order inputs";
}

/// On the tensor cores a product has two cross terms, each up to 2⁻¹⁰ of it, whose four factors are rounded
/// by up to 2⁻⁸. Both shares have a root mean square of 0.42 of their bound, which makes 2 × 0.42² × 2⁻¹⁸ in
/// all.
double product_error(const NetworkProblem& problem) {
  return runs_on_tensor_cores(problem) ? 0.36 * 0x1p-18 : 0;
}

void expect_outputs(const NetworkProblem& problem, const std::vector<Tensor>& heads, const Tensor& weights) {
  const double error = product_error(problem);
  for (int learner = 0; learner < problem.inputs.weights.learners(); ++learner) {
    const std::vector<Rows> expected =
        reference::Network(problem, learner, error).forward(flat(weights, learner));
    ASSERT_EQ(heads.size(), expected.size());
    for (std::size_t i = 0; i < heads.size(); ++i) {
      EXPECT_TRUE(agrees(flat(heads[i], learner), flat(expected[i])))
          << "learner " << learner << ", head " << i;
    }
  }
}

/// The reference has exact zeros in the padding, with no tolerance.
void expect_gradient(const NetworkProblem& problem, const std::vector<Tensor>& cotangents, int channels) {
  const Tensor gradient = gradient_of({problem.network, problem.inputs, cotangents});
  ASSERT_EQ(gradient.shape(), problem.inputs.weights.shape().with(kChannels, channels));
  const double error = product_error(problem);
  for (int learner = 0; learner < gradient.learners(); ++learner) {
    if (entries_of<int>(problem.inputs.x.cells.live(), learner)[0] == 0) {  // quicker than the reference
      const std::vector<float> zeros = slice(gradient, kLearners, learner, learner + 1).to_host();
      EXPECT_EQ(std::ranges::count(zeros, 0.0F), std::ssize(zeros)) << "learner " << learner;
      continue;
    }
    const reference::Network network(problem, learner, error);
    const Row weights = flat(problem.inputs.weights, learner);
    for (int channel = 0; channel < channels; ++channel) {
      EXPECT_TRUE(
          agrees(flat(gradient, learner, channel),
                 network.backward(weights, rows_of_each(problem.network, cotangents, learner, channel))))
          << "learner " << learner << ", channel " << channel;
    }
  }
}

TEST_P(FusedNetwork, ForwardAgreesWithTheReference) {
  for_each_case(GetParam(), network_cases(), [](const NetworkCase& /*of*/, const NetworkProblem& problem) {
    const Network::Outputs outputs = problem.network(problem.inputs);
    expect_outputs(problem, outputs.heads, problem.inputs.weights);
    expect_outputs(problem, outputs.average_heads, problem.inputs.average);
  });
}

TEST_P(FusedNetwork, BackwardAgreesWithTheReference) {
  for_each_case(GetParam(), network_cases(), [](const NetworkCase& of, NetworkProblem problem) {
    problem.inputs.average = {};
    expect_gradient(problem, problem.cotangents, of.trust ? 3 : 1);
  });
}

TEST_P(FusedNetwork, ADenseInputGivesWhatItsCellsDo) {
  for (const char* name : {"duplicate rows", "half_dense_and_wide", "seventeen_layers"}) {
    SCOPED_TRACE(name);
    NetworkProblem problem = make_problem(device(), named(network_cases(), name));
    std::fill(problem.cotangents.begin() + 1, problem.cotangents.end(), Tensor());
    const Tensor weights = variable(problem.inputs.weights);
    const Tensor head = problem.network.on_dense(weights, to_dense(problem.inputs.x)).front();
    for (int learner = 0; learner < weights.learners(); ++learner) {
      const reference::Network expected(problem, learner, product_error(problem));
      EXPECT_TRUE(agrees(flat(head, learner), flat(expected.forward(flat(weights, learner)).front())));
    }
    EXPECT_TRUE(near(backward({{head, problem.cotangents.front()}}, {weights}).front().to_host(),
                     gradient_of(problem).to_host(), 1e-4));
  }
}

TEST_P(FusedNetwork, TheTensorCoresTakePopulationsAndWideLayers) {
  if (!emulator_counters()) GTEST_SKIP() << "a real card may have none";
  const bool tuned = device().kernels() == Kernels::kTuned;
  for (const char* name : {"many_deep", "many_whole_squares", "wide_on_tensor_cores"})
    EXPECT_EQ(runs_on_tensor_cores(make_problem(device(), named(network_cases(), name))), tuned) << name;
  for (const char* name : {"acting", "many_rows"})
    EXPECT_FALSE(runs_on_tensor_cores(make_problem(device(), named(network_cases(), name)))) << name;
}

TEST_P(FusedNetwork, OtherCardsGetKernelsThatTheyCanRun) {
  if (!emulator_counters() || !is_main_gpu()) GTEST_SKIP() << "only the emulator can be another card";
  NetworkCase of = named(network_cases(), "many_joint");
  of.inputs = 140;
  of.extent.live[0] = 40;
  of.extent.payload_rows[0] = 20;
  const NetworkProblem problem = make_problem(device(), of);
  for (const emulator::Card card : {emulator::Card{75, 40, 64 << 10}, emulator::Card{86, 1, 99 << 10}}) {
    emulator::set_card(card);
    EXPECT_EQ(runs_on_tensor_cores(problem), card.architecture >= 80);
    expect_outputs(problem, problem.network(problem.inputs).heads, problem.inputs.weights);
    expect_gradient(problem, problem.cotangents, 3);
  }
}

TEST_P(FusedNetwork, AProjectedGradientHasTheSameDotProducts) {
  if (!is_main_gpu()) GTEST_SKIP() << "only the tensor cores project";
  const NetworkProblem problem = make_problem(device(), named(network_cases(), "many_slots"));
  if (!runs_on_tensor_cores(problem)) GTEST_SKIP() << "this card has no tensor cores for it";
  const auto [descent, divergence, projected] =
      Network::trust_gradients(*problem.network.forward(problem.inputs).saved, problem.cotangents);
  const Tensor whole = gradient_of(problem);
  ASSERT_LT(projected.cols(), whole.cols());
  for (const int learner : {0, 1, 2, whole.learners() - 1}) {
    EXPECT_EQ(values_of(flat(descent, learner, 0)), values_of(flat(whole, learner, 0)));
    EXPECT_EQ(values_of(flat(divergence, learner, 0)), values_of(flat(whole, learner, 2)));
    const auto products = [&](const Tensor& of) {
      return Row{dot(flat(of, learner, 2), flat(of, learner, 1)),
                 dot(flat(of, learner, 2), flat(of, learner, 2))};
    };
    EXPECT_TRUE(agrees(products(projected), products(whole))) << "learner " << learner;
  }
}

TEST_P(FusedNetwork, WeightsThatAreNotAlignedStillWork) {
  NetworkProblem problem = make_problem(device(), named(network_cases(), "many_deep"));
  const Tensor aligned = problem.inputs.weights;
  const int size = aligned.cols();
  problem.inputs.weights =
      slice(Tensor::empty(device(), aligned.shape().with(kCols, size + 1)), kCols, 1, size + 1);
  copy_into(problem.inputs.weights, aligned);
  expect_outputs(problem, problem.network(problem.inputs).heads, aligned);
}

TEST_P(FusedNetwork, LeadingWeightsRunTheLeadingHeads) {
  const NetworkProblem problem = make_problem(device(), named(network_cases(), "four_layers"));
  const Tensor weights = slice(problem.inputs.weights, kCols, 0, problem.network.size_with(2));
  expect_outputs(problem, problem.network({problem.inputs.x, problem.inputs.narrow, weights}).heads, weights);
}

TEST_P(FusedNetwork, AnAbsentCotangentCountsAsZero) {
  const NetworkProblem problem = make_problem(device(), named(network_cases(), "past_a_vector"));
  for (std::size_t kept = 0; kept < problem.cotangents.size(); ++kept) {
    std::vector<Tensor> cotangents(problem.cotangents.size());
    cotangents[kept] = problem.cotangents[kept];
    expect_gradient(problem, cotangents, cotangents[kept].channels());
  }
}

TEST_P(FusedNetwork, BackwardAgreesWithFiniteDifferences) {
  const NetworkProblem problem = make_problem(device(), named(network_cases(), "below_a_tile"));
  const reference::Network network(problem, 0);
  const std::vector<Rows> cotangents = rows_of_each(problem.network, problem.cotangents, 0);
  const Row weights = flat(problem.inputs.weights, 0);
  const auto loss = [&](const Row& at) {
    const std::vector<Rows> outputs = network.forward(at);
    double total = 0;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      total += dot(flat(outputs[i]), flat(cotangents[i])).value;
    return total;
  };
  Row expected = network.backward(weights, cotangents);
  take_differences(loss, weights, expected);
  EXPECT_TRUE(agrees(flat(gradient_of(problem), 0), expected, kDifferenceError));
}

TEST_P(FusedNetwork, ErrorsNameTheOpAndBothValues) {
  const NetworkProblem problem = make_problem(device(), named(network_cases(), "below_a_tile"));
  const auto [x, narrow, weights, average] = problem.inputs;
  const auto run = [&](const Network::Inputs& inputs) { return [&, inputs] { problem.network(inputs); }; };
  const Tensor two = Tensor::filled(device(), {2, 1, 1}, 0);
  EXPECT_TRUE(refuses(run({{x.cells, x.counts, 6}, narrow, weights}), {"network", "6 columns", "not 5"}));
  EXPECT_TRUE(refuses(run({x, two, weights}), {"network", "narrow", "[2, 1, 1]", "[1, 1]"}));
  EXPECT_TRUE(refuses(run({x, narrow, slice(weights, kCols, 0, 100)}), {"network", "100 weights", "672"}));
  EXPECT_TRUE(refuses(run({x, narrow, average, weights}), {"network", "average", "672", "416"}));
  EXPECT_TRUE(refuses([] { Network(3, {}, {{"q", 2}}); }, {"network", "0 hidden layers"}));
}

ACERLAB_BACKEND_SUITE(FusedAdam)

TEST_P(FusedAdam, StepsAgreeWithTheReference) {
  for_each_case(GetParam(), adam_cases(), [](const AdamCase& of, const AdamProblem& problem) {
    std::vector<reference::Adam> expected(of.extent.learners());
    for (int i = 0; i < of.extent.learners(); ++i)
      expected[i] = {flat(problem.weights, i), flat(problem.average, i)};
    const Adam adam(problem.weights, problem.scalars, problem.average);
    for (int step = 1; step <= 3; ++step) {
      const Adam::Direction direction = make_problem(device(), of, step).direction;
      adam.step(direction);
      for (int i = 0; i < of.extent.learners(); ++i) {
        const Rounded scale = of.corrected ? flat(direction.scale, i)[0] : 0;
        expected[i].step(problem.scalars[i],
                         plus(flat(direction.gradient, i), scale, flat(direction.correction, i)));
        EXPECT_TRUE(agrees(flat(problem.weights, i), expected[i].weights)) << "step " << step;
        EXPECT_TRUE(agrees(flat(problem.average, i), expected[i].average)) << "step " << step;
      }
    }
    EXPECT_EQ(adam.diverged(), std::vector<bool>(of.extent.learners()));
  });
}

TEST_P(FusedAdam, TheRateFallsAfterTheSteadySteps) {
  // Under a constant gradient each step is the rate itself.
  const Tensor weights = Tensor::filled(device(), {3, 1, 1}, 0.0F);
  const Adam adam(weights, {{1, 0, 0}, {1, 0, 2}, {1, 0, 4}});
  for (int step = 0; step < 4; ++step) adam.step({Tensor::filled(device(), weights.shape(), -1.0F)});
  EXPECT_TRUE(near(weights, {4, 2 + 2.0 / 3 + 2.0 / 4, 4}, 1e-5));
}

TEST_P(FusedAdam, ASchedulesRateFollowsItsClock) {
  using enum kernels::Schedule;
  using enum kernels::AdamScalars::Clock;
  const auto scalars = [](kernels::Schedule schedule, kernels::AdamScalars::Clock clock) {
    return kernels::AdamScalars{
        .learning_rate = 1, .schedule = schedule, .schedule_length = 8, .clock = clock};
  };
  const Tensor weights = Tensor::filled(device(), {4, 1, 1}, 0.0F);
  const Adam adam(weights, {scalars(kLinear, kUpdates), scalars(kLinear, kEpisodes),
                            scalars(kCosine, kEpisodes), scalars(kCosine, kSteps)});
  for (const int now : {1, 6, 20})
    adam.step({Tensor::filled(device(), weights.shape(), -1.0F)},
              Tensor::filled(device(), weights.shape(), now),
              Tensor::filled<std::uint64_t>(device(), weights.shape(), now - 1));
  const auto cosine = [](double now) { return (1 + std::cos(std::numbers::pi * now / 8)) / 2; };
  EXPECT_TRUE(
      near(weights, {(8 + 7 + 6) / 8.0, (7 + 2) / 8.0, cosine(1) + cosine(6), cosine(0) + cosine(5)}, 1e-5));
}

TEST_P(FusedAdam, FlagsOnlyTheLearnerThatDivergedAndRemembersIt) {
  for (const float fault : {NAN, INFINITY, 1e30F}) {  // the last overflows only the second moment
    const AdamProblem problem = make_problem(device(), named(adam_cases(), "past_a_piece"));
    const Adam adam(problem.weights, problem.scalars);
    std::vector<float> gradient = problem.direction.gradient.to_host();
    gradient[2 * problem.weights.cols() - 1] = fault;
    adam.step({Tensor::from_host(device(), problem.weights.shape(), gradient)});
    EXPECT_EQ(adam.diverged(), (std::vector{false, true, false})) << fault;
    adam.step(problem.direction);
    EXPECT_EQ(adam.diverged(), (std::vector{false, true, false})) << fault;
  }
}

TEST_P(FusedAdam, ErrorsNameTheOpAndBothValues) {
  const auto row = [](int cols) { return Tensor::filled(device(), {cols}, 0.0F); };
  const Adam adam(row(4), {{}});
  EXPECT_TRUE(refuses([&] { Adam(row(4), {{}, {}}); }, {"adam", "[1, 4]", "[2, 1, 4]"}));
  EXPECT_TRUE(refuses([&] { Adam(row(4), {{}}, row(5)); }, {"adam", "average", "[1, 5]", "[1, 4]"}));
  EXPECT_TRUE(refuses([&] { adam.step({row(3)}); }, {"adam", "gradient", "[1, 3]", "[1, 4]"}));
  EXPECT_TRUE(refuses([&] { adam.step({row(4), row(4)}); }, {"adam", "scale is absent"}));
}

}  // namespace
}  // namespace acerlab::test
