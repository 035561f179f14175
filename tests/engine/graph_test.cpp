// The graph of a recorded step, and its passes.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "engine/autodiff.h"
#include "engine/graph/print.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "tests/engine/random_graph.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

ACERLAB_BACKEND_SUITE(Graphs)

/// Only the results outlive the step, so the passes are free to fuse all the rest.
std::vector<Tensor> replayed(Device device, int seed, Fusion fusion, std::size_t& launches) {
  std::vector<Tensor> results;
  const Recording step(
      device, [&] { results = RandomGraph(device, seed).results; }, fusion);
  step.replay();
  step.replay();
  launches += step.launches();
  return results;
}

TEST_P(Graphs, FusedUnfusedAndFloat64AgreeOnValuesAndTwoDerivatives) {
  const char* const asked = std::getenv("ACERLAB_RANDOM_GRAPHS");
  const int graphs = asked != nullptr ? std::stoi(asked) : device().is_cuda() ? 96 : 300;
  std::set<std::string> ops;
  std::set<int> ranks;
  int compared = 0, ragged = 0;
  std::size_t fused_launches = 0, unfused_launches = 0;
  for (int seed = 0; seed < graphs; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    const RandomGraph eager(device(), seed);
    SCOPED_TRACE(fmt::to_string(fmt::join(eager.ops, ", ")));
    const std::vector<Tensor> fused = replayed(device(), seed, Fusion::kOn, fused_launches);
    const std::vector<Tensor> unfused = replayed(device(), seed, Fusion::kOff, unfused_launches);
    for (std::size_t i = 0; i < eager.results.size(); ++i) {
      SCOPED_TRACE(fmt::format("result {}", i));
      const std::vector<float> values = eager.results[i].to_host();
      ASSERT_TRUE(fused[i].to_host() == values);
      ASSERT_TRUE(unfused[i].to_host() == values);
      const double scale =
          std::abs(std::ranges::max(eager.expected[i], {}, [](double x) { return std::abs(x); }));
      if (!eager.is_fragile) {
        ASSERT_TRUE(near(eager.results[i], eager.expected[i], (i == 0 ? 2e-5 : 1e-3) * (1 + scale)));
      }
    }
    if (eager.is_fragile) continue;
    ++compared;
    ragged += eager.has_ragged ? 1 : 0;
    ops.insert(eager.ops.begin(), eager.ops.end());
    ranks.insert(eager.ranks.begin(), eager.ranks.end());
  }
  EXPECT_GT(compared, 0.8 * graphs);
  EXPECT_GT(ragged, 0.2 * graphs);
  EXPECT_EQ(ops, random_graph_ops());
  EXPECT_EQ(ranks, (std::set{1, 2, 3, 4, 5, 6}));
  EXPECT_LT(2 * fused_launches, unfused_launches);
}

Tensor ramp(Device device, const Shape& shape) {
  return reshape(0.01 * arange(device, static_cast<int>(shape.elements())), shape);
}

std::vector<std::string> names_in(const Recording& step) {
  std::vector<std::string> names;
  for (const graph::Launch& launch : step.graph()) {
    for (const graph::Node& node : launch.nodes) names.push_back(graph::name_of(node));
  }
  return names;
}

TEST_P(Graphs, DeadCodeAndRepeatedWorkAreRemoved) {
  const Tensor x = ramp(device(), {4, 3});
  Tensor y;
  const Recording step(device(), [&] {
    tanh(log(x));
    y = exp(x) * exp(x);
  });
  EXPECT_EQ(names_in(step), (std::vector<std::string>{"exp", "multiply"}));
  EXPECT_EQ(step.launches(), 1);
}

TEST_P(Graphs, NoPassReadsAValueFromAcrossAWriteToIt) {
  const Tensor x = Tensor::filled(device(), {1, 2}, 1.0F), w = Tensor::filled(device(), {2, 2}, 1.0F);
  Tensor y;
  const Recording step(device(), [&] {
    const Tensor before = 3 * x, product = matmul(x, w);
    copy_into(x, x + 1);
    y = concat({before, 3 * x, relu(product + 1)});
  });
  step.replay();
  EXPECT_TRUE(near(slice(y, kRows, 0, 1), {3, 3, 6, 6, 3, 3}, 0));
}

TEST_P(Graphs, TwoHandlesOnBorrowedMemoryKeepTheirOrder) {
  const Tensor owner = Tensor::filled(device(), {40, 40}, 1.0F);
  const auto borrowed = [&] {
    return Tensor::over(device(), owner.shape(), owner.type(),
                        {owner.storage().memory, owner.bytes().data()});
  };
  const Tensor first = borrowed(), second = borrowed(), values = ramp(device(), owner.shape());
  Tensor y;
  const Recording step(device(), [&] {
    copy_into(first, values);
    y = transpose(second) * 1;
  });
  step.replay();
  EXPECT_EQ(y.to_host(), transpose(values).to_host());
}

TEST_P(Graphs, ALayerIsOneLaunchEvenIfItsResultHasAGradient) {
  const Tensor x = ramp(device(), {4, 500}), w = variable(ramp(device(), {500, 5})),
               bias = ramp(device(), {5});
  Tensor loss;
  const Recording step(device(), [&] { loss = sum(relu(matmul(x, w) + bias), kCols); });
  EXPECT_EQ(names_in(step), (std::vector<std::string>{"matmul+add+relu", "sum"}));
}

TEST_P(Graphs, LargeAndDeepProductsHaveTheirGradients) {
  // On a GPU the first size goes to cuBLAS, and the second is summed in parts.
  for (const auto& [rows, width] : {std::pair{260, 256}, {5000, 2}}) {
    std::vector<float> values(static_cast<std::size_t>(rows) * width, 0.5F);
    std::fill(values.end() - width, values.end(), NAN);
    const Tensor x =
        Tensor::from_host(device(), {rows, width}, values).with_live(Tensor::filled(device(), {1}, rows - 1));
    const Tensor w = variable(Tensor::filled(device(), {width, width}, 2.0F));
    Tensor slope;
    const Recording step(device(), [&] { slope = gradients({sum(square(matmul(x, w)))}, {w})[0] + 1; });
    step.replay();
    EXPECT_TRUE(near(slope, std::vector<double>(slope.shape().elements(), (rows - 1) * width + 1), 0));
  }
}

TEST_P(Graphs, ABatchOfBroadcastMatricesMultipliesEachPair) {
  const Tensor x =
      broadcast_to(reshape(1.0 + arange(device(), 2), Shape::of({1, 2, 1, 1})), Shape::of({1, 2, 2, 2}));
  EXPECT_TRUE(near(matmul(x, x), {2, 2, 2, 2, 8, 8, 8, 8}, 0));
}

TEST(Graph, TemporariesShareMemory) {
  const Tensor x = zeros(Device::cpu(), {100, 100});
  Tensor y;
  const std::size_t before = bytes_allocated();
  const Recording step(Device::cpu(), [&] {
    y = x;
    for (int i = 0; i < 50; ++i) y = matmul(tanh(y), x);
  });
  EXPECT_LT(bytes_allocated() - before, 4 * x.bytes().size());
}

TEST(Graph, ItIsPrintedWithItsShapesAndScopes) {
  const Tensor x = variable(zeros(Device::cpu(), {4, 3}));
  Tensor slope;
  const Recording step(Device::cpu(), [&] {
    const Tensor y = [&] {
      const Scope outer("encoder"), inner("say \"hi\"");
      return tanh(x);
    }();
    slope = gradients({sum(y)}, {x})[0];
  });
  const std::string text = graph::as_text(step.graph()), dot = graph::as_dot(step.graph());
  EXPECT_NE(text.find("[4, 3] = tanh(%0)  # encoder.say \"hi\"\n"), std::string::npos) << text;
  EXPECT_NE(text.find("= subtract(1, %2)  # encoder"), std::string::npos)
      << "a derivative has its op's scope\n"
      << text;
  EXPECT_NE(dot.find(R"(tanh [4, 3]\nencoder.say \"hi\"")"), std::string::npos) << dot;
  EXPECT_NE(dot.find("n0 -> n1"), std::string::npos) << dot;
}

TEST_P(Graphs, RandomNumbersFollowFromTheirAddress) {
  const auto draw = [](Device on, const std::vector<std::uint64_t>& seeds, int counter, int stream) {
    const RandomAddress address{Tensor::from_host(on, {static_cast<int>(seeds.size()), 1, 1}, seeds),
                                Tensor::filled(on, {1}, counter), stream};
    const Tensor all = normal(zeros(on, {100, 100}), address);
    return slice(all, kLearners, all.learners() - 1, all.learners());
  };
  const Tensor x = draw(device(), {1, 7}, 0, 0);
  const std::vector<float> alone = draw(Device::cpu(), {7}, 0, 0).to_host();
  EXPECT_TRUE(near(x, std::vector<double>(alone.begin(), alone.end()), 1e-5));
  EXPECT_TRUE(near(concat({mean(x), mean(x * x), mean(x > 1)}), {0, 1, 0.1587}, {0.04, 0.06, 0.015}));
  for (const Tensor& other :
       {draw(device(), {7 + (1ULL << 32U)}, 0, 0), draw(device(), {7}, 1, 0), draw(device(), {7}, 0, 1)})
    EXPECT_TRUE(near(mean(x * other), 0, 0.04));
}

}  // namespace
}  // namespace acerlab::test
