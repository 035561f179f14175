// Comparing the fused ops with their references, case by case.
#pragma once

#include <gtest/gtest.h>

#include <vector>

#include "tests/kernels/reference.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {

/// Whether each value is within the tolerance of the expected one, plus `slack`.
inline ::testing::AssertionResult agrees(const Row& actual, const Row& expected, double slack = 0) {
  Numbers found{};
  Numbers wanted{};
  Numbers tolerances{};
  for (const Rounded number : actual) found.values.push_back(number.value);
  for (const Rounded number : expected) {
    wanted.values.push_back(number.value);
    tolerances.values.push_back(number.tolerance() + slack);
  }
  return near(found, wanted, tolerances);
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
    if (each.training && emulator_counters() && backend.name != "emulated_random") continue;
    SCOPED_TRACE(each.name);
    check(each, make_problem(backend.is_cuda ? Device::cuda() : Device::cpu(), each));
  }
}

template <class Case>
const Case& named(const std::vector<Case>& cases, const std::string& name) {
  return cases.at(std::ranges::find(cases, name, &Case::name) - cases.begin());
}

}  // namespace acerlab::test
