// The fused network, and Adam on its weights.
#include "engine/autodiff.h"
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

void expect_outputs(const NetworkProblem& problem, const std::vector<Tensor>& heads, const Tensor& weights) {
  for (int learner = 0; learner < problem.inputs.weights.learners(); ++learner) {
    const std::vector<Rows> expected = reference::Network(problem, learner).forward(flat(weights, learner));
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
  for (int learner = 0; learner < gradient.learners(); ++learner) {
    const reference::Network network(problem, learner);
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
