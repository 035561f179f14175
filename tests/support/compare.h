// Approximate comparison of numbers, for EXPECT_TRUE. A NaN always fails.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <ranges>
#include <vector>

#include "engine/tensor.h"

namespace acerlab::test {

/// One number, a list of numbers, or every element of a float tensor, including rows that are not in use.
struct Numbers {
  Numbers(double value) : values{value} {}
  Numbers(std::initializer_list<double> list) : values(list) {}
  Numbers(const Tensor& tensor) : Numbers(tensor.to_host()) {}
  template <std::ranges::range Range>
  Numbers(const Range& range) : values(std::ranges::begin(range), std::ranges::end(range)) {}

  std::vector<double> values;
};

/// Checks |actual - expected| <= tolerance for each element, with one tolerance for all or one per element.
/// Equal infinities pass.
::testing::AssertionResult near(const Numbers& actual, const Numbers& expected, const Numbers& tolerance);

}  // namespace acerlab::test
