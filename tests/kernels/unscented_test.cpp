// The inner loops of KTD's filter, on each instruction set.
#include "kernels/cpu/unscented.h"

#include <cmath>
#include <vector>

#include "tests/support/backend.h"
#include "tests/support/compare.h"
#include "tests/support/noise.h"

namespace acerlab::test {
namespace {

ACERLAB_BACKEND_SUITE(UnscentedLoops)

constexpr int kLongest = 17;  // two of the widest vectors and one more, so the sizes up to it have every rest

TEST_P(UnscentedLoops, ATanhLayerEqualsItsSigmaPointsSpelledOut) {
  if (GetParam().is_cuda) GTEST_SKIP() << "only the CPU has it";
  constexpr int kOffsets = 5, kStride = kLongest + 2, kSize = (1 + kOffsets) * kStride;
  const std::vector action = noise<double>(kSize, 4, 1), output = noise<double>(kSize, 1, 2);
  // In the last two an exponential would overflow: of the offsets, and then of the mean too.
  for (const auto& [spread, width] : {std::pair{0.01, 4}, {1, 4}, {1e4, 4}, {1, 4000}}) {
    const std::vector cells = noise<double>(kSize, width, 0);
    for (int units = 1; units <= kLongest; ++units) {
      std::vector<double> images(1 + 2 * kOffsets, 1), expected = images;
      kernels::cpu::add_sigma_point_values({units,
                                            kOffsets,
                                            spread,
                                            {cells.data(), kStride},
                                            {action.data(), kStride},
                                            {output.data(), kStride}},
                                           images.data());
      for (int point = 0; point <= 2 * kOffsets; ++point) {
        const int row = point > kOffsets ? point - kOffsets : point;
        const double scale = point == 0 ? 0 : point > kOffsets ? -spread : spread;
        for (int i = 0; i < units; ++i) {
          const auto at = [&](const std::vector<double>& x) { return x[i] + scale * x[row * kStride + i]; };
          expected[point] += at(output) * std::tanh(at(cells) + at(action));
        }
      }
      EXPECT_TRUE(near(images, expected, 1e-14 * (1 + spread) * width))
          << units << " units, spread " << spread;
    }
  }
}

TEST_P(UnscentedLoops, ADowndateUsesTheOldValuesAndStopsAtItsSize) {
  if (GetParam().is_cuda) GTEST_SKIP() << "only the CPU has it";
  for (int size = 0; size <= kLongest; ++size) {
    std::vector column = noise<double>(kLongest, 1, 0), sum = noise<double>(kLongest, 1, 1);
    std::vector new_column = column, new_sum = sum;
    for (int i = 0; i < size; ++i) {
      new_column[i] = 2 * column[i] - 3 * sum[i];
      new_sum[i] = sum[i] + 5 * column[i];
    }
    kernels::cpu::downdate_column(size, 2, 3, 5, column.data(), sum.data());
    EXPECT_TRUE(near(column, new_column, 1e-15)) << size;
    EXPECT_TRUE(near(sum, new_sum, 1e-15)) << size;
  }
}

}  // namespace
}  // namespace acerlab::test
