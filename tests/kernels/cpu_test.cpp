// What only the CPU has: packed products on several threads, and its own exponential.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/cpu/product.h"
#include "kernels/cpu/threads.h"
#include "tests/support/noise.h"

namespace acerlab::test {
namespace {

using kernels::Matrix;
using kernels::Product;

TEST(CpuProducts, NeitherPackingNorThreadsChangeABit) {
  constexpr int kDepth = 523;  // two blocks and a rest
  for (const auto& [rows, cols] : {std::pair{101, 533}, std::pair{701, 77}}) {
    const std::vector a = noise(rows * kDepth, 1.F), b = noise(kDepth * cols, 1.F), biases = noise(cols, 1.F);
    std::vector<float> b_transposed(b.size()), expected(static_cast<std::size_t>(rows) * cols);
    kernels::cpu::pack(cols, kDepth, Matrix{b.data(), cols}.transposed(), {b_transposed.data(), kDepth});

    for (const Matrix<const float> left : {Matrix{a.data(), kDepth}, Matrix{a.data(), rows}.transposed()}) {
      Product product{rows, cols, kDepth, left, {b.data(), cols}, {expected.data(), cols}, {biases.data()},
                      true};
      for (int row = 0; row < rows; ++row) kernels::cpu::multiply(product.part(row, 1, 0, cols));  // unpacked
      double last = biases[0];
      for (int step = 0; step < kDepth; ++step) last += *left.at(rows - 1, step) * *product.b.at(step);
      EXPECT_NEAR(*product.out.at(rows - 1), std::max(last, 0.0), 1e-5);

      for (const int threads : {1, 2, 3}) {
        std::vector<float> actual(expected.size(), NAN);
        product.out.data = actual.data();
        if (threads == 3) product.b = {b_transposed.data(), 1, kDepth};
        kernels::cpu::parallel_for(1, threads, [&](int) {
          EXPECT_EQ(kernels::cpu::own_threads(), threads);
          kernels::cpu::multiply(product);
        });
        EXPECT_TRUE(actual == expected) << rows << " rows, " << threads << " threads";
      }
    }
  }
}

TEST(CpuLanes, TheSoftmaxsExponentialIsWithinTwoUlp) {
  namespace lanes = kernels::HWY_NAMESPACE;
  const auto exp = [](float x) { return lanes::last_lane(lanes::exp_below_zero(x)); };
  for (int i = 0; i < 87'000; i += 7) {
    const float x = static_cast<float>(-i) / 1000;
    ASSERT_NEAR(exp(x) / std::exp(static_cast<double>(x)), 1, 2 * FLT_EPSILON) << x;
  }
  EXPECT_EQ(exp(0), 1);
  EXPECT_EQ(exp(-88), 0);
  EXPECT_EQ(exp(-HUGE_VALF), 0);
  EXPECT_TRUE(std::isnan(exp(NAN)));
}

}  // namespace
}  // namespace acerlab::test
