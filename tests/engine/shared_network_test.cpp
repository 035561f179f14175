// The shared network's fused ops against the same from general ops, and against a case worked by hand.
#include "engine/shared_network.h"

#include <algorithm>
#include <cmath>

#include "engine/autodiff.h"
#include "engine/ops.h"
#include "engine/views.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

ACERLAB_BACKEND_SUITE(SharedOps)

using kernels::Cell;
using kernels::NodeShape;

constexpr std::array kHeads{&Heads::policy, &Heads::q, &Heads::payload_policy, &Heads::payload_q};

/// Two learners, of which the second has fewer live rows. Dead rows hold NaN, and rows lack some nodes. Some
/// nodes have only their first cell, so the CPU takes them as one.
struct SharedProblem {
  SharedProblem(Device device, const SharedNetwork& network, int rows) : device(device), rows(rows) {
    const kernels::SharedTopology& net = network.topology();
    const std::vector live{rows, rows / 2};
    std::vector<Cell> cells(2UL * rows * net.cells(), {0, NAN});
    std::vector<int> counts(2UL * rows, 1);
    for (int row = 0; row < rows + live[1]; ++row) {
      const int end = net.global_cells + net.node_cells * (1 + random.below(net.nodes));
      counts[row] = 0;
      bool is_bare = false;
      for (int index = 0; index < end; ++index) {
        const bool marks_node = index >= net.global_cells && (index - net.global_cells) % net.node_cells == 0;
        if (marks_node) is_bare = random.chance(0.4F);
        if (marks_node || (!is_bare && random.chance(0.4F)))
          cells[row * net.cells() + counts[row]++] = {index, marks_node ? 1 : random.uniform()};
      }
    }
    inputs = {{Tensor::from_host(device, {2, rows, net.cells()}, cells)
                   .with_live(Tensor::from_host(device, {2, 1, 1}, live)),
               Tensor::from_host(device, {2, rows, 1}, counts), net.cells()},
              Tensor::from_host(device, {2, 1, 1}, std::vector{rows - 1, 0}),
              variable(weights(network)),
              weights(network)};
  }

  Tensor weights(const SharedNetwork& network) {
    std::vector<float> all(2UL * network.parameters().size());
    for (const int learner : {0, 1}) {
      for (const kernels::Layer& layer : network.parameters().layers()) {
        const auto matrix = layer.weights(&all[all.size() / 2 * learner]);
        for (int row = 0; row <= layer.in; ++row)
          std::generate_n(matrix.at(row), layer.out,
                          [&] { return normal(random) * std::sqrt(2.0 / layer.in); });
      }
    }
    return Tensor::from_host(device, {2, 1, network.parameters().size()}, all);
  }

  Tensor noise(const Tensor& like, int channels) {
    const Shape shape = like.shape().with(kChannels, channels);
    std::vector<float> values(shape.elements());
    std::ranges::generate(values, [&] { return normal(random); });
    return Tensor::from_host(device, shape, values);
  }

  Device device;
  int rows;
  kernels::Random random{1, kernels::Purpose::kWeights, 0};
  Network::Inputs inputs;
};

/// Rounding in a sum grows with the size of its terms, for which the largest result stands.
::testing::AssertionResult agree(const Tensor& actual, const Tensor& expected) {
  const std::vector<float> right = widen_rows(stop_gradient(expected), {}).to_host();
  const float largest = std::abs(std::ranges::max(right, {}, [](float x) { return std::abs(x); }));
  if (!(largest > 0)) return ::testing::AssertionFailure() << "nothing is expected but zeros";
  return near(widen_rows(stop_gradient(actual), {}), right, 1e-5 * largest);
}

void expect_fused_equals_composed(Device device, const SharedNetwork& network, int rows, bool q_cells) {
  SharedProblem problem(device, network, rows);
  const SharedNetwork::Outputs fused = network(problem.inputs);
  const SharedNetwork::Outputs composed = network.composed(problem.inputs);
  std::vector<Seed> fused_seeds, composed_seeds;
  for (const auto head : kHeads) {
    ASSERT_EQ(!(fused.average.*head), !(composed.average.*head));
    ASSERT_EQ(!(fused.heads.*head), !(composed.heads.*head));
    if (fused.average.*head) {
      EXPECT_TRUE(agree(fused.average.*head, composed.average.*head));
    }
    const Tensor& own = fused.heads.*head;
    if (!own) continue;
    EXPECT_TRUE(agree(own, composed.heads.*head));
    Tensor dense =
        problem.noise(own, head == &Heads::q || head == &Heads::payload_q ? 1 : 3).with_live(own.live());
    Tensor given = dense;
    if (head == &Heads::q && q_cells) {
      std::vector<Cell> cells(2UL * rows);
      std::ranges::generate(cells, [&] {
        return Cell{problem.random.below(own.cols()), problem.random.uniform()};
      });
      given = Tensor::from_host(device, {2, rows, 1}, cells).with_live(own.live());
      dense = to_dense({given, Tensor::filled(device, {2, rows, 1}, 1), own.cols()});
    }
    fused_seeds.push_back({own, given});
    composed_seeds.push_back({composed.heads.*head, dense});
  }
  EXPECT_TRUE(agree(backward(fused_seeds, {problem.inputs.weights}).front(),
                    backward(composed_seeds, {problem.inputs.weights}).front()));
}

TEST_P(SharedOps, EverySetOfHeadsEqualsTheComposedOne) {
  constexpr NodeShape kShape{7, 5, 3, 4, 2, 2};
  using Wanted = SharedNetwork::Wanted;
  for (const Wanted wanted : {Wanted{.payloads = 0b0101}, Wanted{}, Wanted{false, true, false, 0b0011},
                              Wanted{true, false, true, 0b1000}, Wanted{true, false}}) {
    SCOPED_TRACE(::testing::Message() << wanted.policy << wanted.q << wanted.value << wanted.payloads);
    expect_fused_equals_composed(device(), {kShape, 5, 9, wanted}, 4, false);
  }
}

TEST_P(SharedOps, ManyTilesAndManyNodesEqualTheComposedOne) {
  if (GetParam().is_cuda && !is_main_gpu()) GTEST_SKIP() << "once is enough";
  expect_fused_equals_composed(device(), {{70, 23, 8, 6, 3, 3}, 16, 32, {.payloads = 15}}, 27, true);
  expect_fused_equals_composed(device(), {{3, 2, 35, 2, 1, 33}, 3, 2, {.payloads = 1}}, 5, true);
}

TEST_P(SharedOps, ASliceSumsSeveralTiles) {
  if (GetParam().is_cuda && !is_main_gpu()) GTEST_SKIP() << "once is enough";
  expect_fused_equals_composed(device(), {{2, 2, 1, 1, 1, 1}, 4, 4, {.payloads = 1}}, 1100, true);
}

TEST_P(SharedOps, ANetworkTooLargeForSharedMemoryTakesTheSameCotangents) {
  if (!is_main_gpu()) GTEST_SKIP() << "only for CUDA";
  const SharedNetwork network({2, 2, 1, 1, 1, 1}, 160, 16, {.payloads = 1});
  EXPECT_EQ(kernels::SharedBackward::cuda_slices(device().stream(), network.topology(), 1, 2, 2), 0);
  expect_fused_equals_composed(device(), network, 2, true);
}

TEST_P(SharedOps, ACaseWorkedByHand) {
  // One unit in each layer, and three nodes of which the last is absent.
  const SharedNetwork network({1, 2, 3, 2, 1, 1}, 1, 1, {.payloads = 1});
  ArrayFile file;
  const auto layer = [&](const std::string& name, int in, const std::vector<float>& weight) {
    const auto out = std::ssize(weight) / in;
    file.set(name + ".weight", {out, in}, weight);
    file.set(name + ".bias", {out}, std::vector<float>(out));
  };
  layer("global", 1, {2});                   // g = 2
  layer("node", 2, {1, -4});                 // h = 1 and 0
  layer("mix", 2, {1, 0.5F});                // u = 2 and 1
  layer("global_head", 1, {1, 2, 3, 4, 5});  // logits 2 and 4, Q 6 and 8, value 10
  layer("node_head", 1, {-1, 5, 7, 20});
  const int size = network.parameters().size();
  const std::vector<Cell> cells{{0, 1}, {1, 1}, {3, 1}, {4, 1}};
  const Heads heads =
      network({.x = {Tensor::from_host(device(), {4}, cells), Tensor::filled(device(), {1}, 4), 7},
               .weights = Tensor::from_host(device(), {size}, network.parameters().load(file, "", size))})
          .heads;
  EXPECT_TRUE(near(heads.policy, {2, 4, -2}, 1e-6));
  EXPECT_TRUE(near(heads.payload_policy, {-3.5 + 1, 3.5 + 0.5, -30}, 1e-6));
  EXPECT_TRUE(near(heads.payload_q, {40, 20, 0}, 0));
  const double centre = (0.5 - 1 / (1 + std::exp(2.5))) * 40 + (0.5 - 1 / (1 + std::exp(-4))) * 20;
  EXPECT_TRUE(near(heads.q, {16 + centre, 18, 24}, 1e-5));
}

}  // namespace
}  // namespace acerlab::test
