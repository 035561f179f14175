// Comparing the fused ops with their references, case by case.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "tests/kernels/reference.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {

inline std::vector<double> values_of(const Row& row) {
  std::vector<double> values;
  for (const Rounded number : row) values.push_back(number.value);
  return values;
}

/// Whether each value is within the tolerance of the expected one, plus `slack`.
inline ::testing::AssertionResult agrees(const Row& actual, const Row& expected, double slack = 0) {
  std::vector<double> tolerances;
  for (const Rounded number : expected) tolerances.push_back(number.tolerance() + slack);
  return near(values_of(actual), values_of(expected), tolerances);
}

/// Pearson's test. With k degrees of freedom, χ² exceeds k + 2√(kx) + 2x with a chance below e⁻ˣ (Laurent and
/// Massart 2000), and here x is 10.
inline ::testing::AssertionResult fits(const std::vector<int>& counts, const std::vector<double>& chances) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  double chi_square = 0;
  for (std::size_t i = 0; i < chances.size(); ++i) {
    chi_square += squared(counts.at(i) - total * chances[i]) / (total * chances[i]);
  }
  const auto freedom = static_cast<double>(chances.size() - 1);
  return near(chi_square, 0, freedom + 2 * std::sqrt(10 * freedom) + 20) << " (χ²)";
}

/// Central differences of doubles with a step h of 1e-5 are off by h²·f‴/6 + 2⁻⁵³·f/h, which is below this
/// while f and its derivatives stay below 100.
inline constexpr double kDifferenceError = 1e-8;

/// Replaces the values of `slopes`, but not their tolerances, with central differences of f around `at`.
inline void take_differences(const std::function<double(const Row&)>& f, const Row& at, Row& slopes) {
  constexpr double kStep = 1e-5;
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    Row above = at;
    Row below = at;
    above[i].value += kStep;
    below[i].value -= kStep;
    slopes[i].value = (f(above) - f(below)) / (2 * kStep);
  }
}

/// Calls `check(case, problem)`. Thread orders tell more in the small cases, which have the ragged edges, so
/// the emulator takes those of the training's size in the random order alone.
template <class Case, class Check>
void for_each_case(const Backend& backend, const std::vector<Case>& cases, Check check) {
  for (const Case& each : cases) {
    if (each.training && (backend.name == "emulated_forward" || backend.name == "emulated_reverse")) continue;
    SCOPED_TRACE(each.name);
    check(each, make_problem(backend.device(), each));
  }
}

template <class Case>
const Case& named(const std::vector<Case>& cases, const std::string& name) {
  return cases.at(std::ranges::find(cases, name, &Case::name) - cases.begin());
}

}  // namespace acerlab::test
