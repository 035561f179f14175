#include "tests/support/compare.h"

#include <fmt/core.h>

#include <cmath>
#include <string>

namespace acerlab::test {

::testing::AssertionResult near(const Numbers& actual, const Numbers& expected, const Numbers& tolerance) {
  const std::size_t count = expected.values.size();
  const std::size_t bounds = tolerance.values.size();
  if (actual.values.size() != count || (bounds != 1 && bounds != count)) {
    return ::testing::AssertionFailure()
           << fmt::format("{} values, {} expected, {} tolerances", actual.values.size(), count, bounds);
  }
  constexpr int kMostShown = 4;
  int wrong = 0;
  std::string shown;
  for (std::size_t i = 0; i < count; ++i) {
    const double value = actual.values[i];
    const double wanted = expected.values[i];
    const double bound = tolerance.values[i % bounds];
    if (value == wanted || std::abs(value - wanted) <= bound) continue;
    if (++wrong <= kMostShown)
      shown += fmt::format("\n  [{}] is {:.9g}, not {:.9g} ± {:.3g}", i, value, wanted, bound);
  }
  if (wrong == 0) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << fmt::format("{} of {} values differ:{}", wrong, count, shown);
}

}  // namespace acerlab::test
