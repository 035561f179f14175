#include "engine/statistics.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "engine/error.h"
#include "engine/recording.h"
#include "kernels/random.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr double kEpsilon = std::numeric_limits<float>::epsilon();

struct Case {
  int rows;
  std::vector<int> live;  // for each learner
  float centre;
};

const Case kCases[] = {
    {.rows = 1, .live = {1}, .centre = 0},
    {.rows = 500, .live = {500, 499, 0, 1, 2}, .centre = 0},
    {.rows = 9001, .live = {9001, 4100}, .centre = 1e6F},  // several of Thrust's tiles, far from zero
};

/// A strided column, with NaN between its values and in its dead rows, and each learner's live values.
struct Sample {
  Sample(Device device, const Case& shape) {
    const int learners = static_cast<int>(shape.live.size());
    kernels::Random random(1, kernels::Purpose::kWeights, 0);
    std::vector<float> pairs;
    for (const int count : shape.live) {
      std::vector<double>& own = values.emplace_back();
      for (int row = 0; row < shape.rows; ++row) {
        const float value = shape.centre + 20 * random.uniform() - 10;
        if (row < count) own.push_back(value);
        pairs.insert(pairs.end(), {kNan, row < count ? value : kNan});
      }
    }
    const Tensor whole = Tensor::from_host(device, {learners, shape.rows, 2}, pairs);
    column = whole.strided({learners, shape.rows, 1}, whole.strides(), 1)
                 .with_live(Tensor::from_host(device, {learners, 1, 1}, shape.live));
  }

  Tensor column;
  std::vector<std::vector<double>> values;
};

std::vector<float> live_values(const Tensor& column, int learner) {
  const std::vector<float> all = column.to_host();
  const auto first = all.begin() + std::ptrdiff_t{learner} * column.rows();
  return {first, first + column.live().to_host<int>()[learner]};
}

/// Results are computed in double precision and rounded once.
testing::AssertionResult rounds_from(const Numbers& actual, const Numbers& exact) {
  std::vector<double> bounds = exact.values;
  for (double& bound : bounds) bound = kEpsilon * std::abs(bound);
  return near(actual, exact, bounds);
}

ACERLAB_BACKEND_SUITE(ColumnStatistics)

TEST_P(ColumnStatistics, SortsAndSumsEachLearnersLiveRows) {
  for (const Case& shape : kCases) {
    const Sample sample(device(), shape);
    const Tensor ordered = sorted(sample.column);
    const Tensor sums = cumulative_sum(sample.column);
    for (int learner = 0; learner < sample.column.learners(); ++learner) {
      std::vector<double> expected = sample.values[learner];
      std::ranges::sort(expected);
      EXPECT_TRUE(near(live_values(ordered, learner), expected, 0));
      std::partial_sum(sample.values[learner].begin(), sample.values[learner].end(), expected.begin());
      EXPECT_TRUE(rounds_from(live_values(sums, learner), expected));
    }
  }
}

TEST_P(ColumnStatistics, MatchTwoPassesInDoublePrecision) {
  for (const Case& shape : kCases) {
    const Sample sample(device(), shape);
    const std::vector<Statistics> all = statistics(sample.column);
    ASSERT_EQ(all.size(), shape.live.size());
    for (std::size_t learner = 0; learner < all.size(); ++learner) {
      const auto [count, mean, deviation, min, median, max] = all[learner];
      ASSERT_EQ(count, shape.live[learner]);
      if (count == 0) {
        for (const float value : {mean, deviation, min, median, max}) EXPECT_TRUE(std::isnan(value));
        continue;
      }
      std::vector<double> values = sample.values[learner];
      std::ranges::sort(values);
      const double average = std::accumulate(values.begin(), values.end(), 0.0) / count;
      double squares = 0;
      for (const double value : values) squares += (value - average) * (value - average);
      const double middle =
          count % 2 == 1 ? values[count / 2] : (values[count / 2 - 1] + values[count / 2]) / 2;
      EXPECT_TRUE(rounds_from(
          {mean, deviation, min, median, max},
          {average, std::sqrt(squares / std::max(count - 1, 1)), values.front(), middle, values.back()}));
    }
  }
}

TEST_P(ColumnStatistics, NanSortsLastAndSpoilsTheMean) {
  const Tensor column = Tensor::from_host<float>(device(), {5, 1}, {-kNan, kInfinity, 2, -kInfinity, -3});
  std::vector<float> ordered = sorted(column).to_host();
  EXPECT_TRUE(std::isnan(ordered.back()));
  ordered.pop_back();
  EXPECT_TRUE(near(ordered, {-kInfinity, -3, 2, kInfinity}, 0));
  EXPECT_TRUE(std::isnan(statistics(Tensor::from_host<float>(device(), {3, 1}, {1, kNan, 2}))[0].mean));
}

TEST_P(ColumnStatistics, RefuseOtherShapesAndRecordedSteps) {
  EXPECT_THROW(statistics(Tensor::empty(device(), {3, 2})), TensorError);
  EXPECT_THROW(sorted(Tensor::empty<int>(device(), {3, 1})), TensorError);
  EXPECT_THROW(Recording(device(), [] { cumulative_sum(Tensor::empty(device(), {3, 1})); }), TensorError);
}

}  // namespace
}  // namespace acerlab::test
