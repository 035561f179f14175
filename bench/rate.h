// Timing rounds of work.
#pragma once

#include <functional>
#include <vector>

namespace acerlab::bench {

/// Work a second, over rounds of equal work.
struct Rate {
  /// `rates` has one for each round, and at least one.
  static Rate of(std::vector<double> rates);

  /// The distance between the quartiles, as a share of the median.
  double spread() const { return (upper_quartile - lower_quartile) / median; }

  double median = 0, lower_quartile = 0, upper_quartile = 0, best = 0;
  int rounds = 0;
};

/// By the wall clock.
double seconds_of(const std::function<void()>& work);

/// Repeats `round`, which does `work` units and returns when they are done, for `seconds` and at least three
/// times. Before each, and outside the clock, it calls `prepare`.
Rate measure(double seconds, double work, const std::function<void()>& round,
             const std::function<void()>& prepare = {});

}  // namespace acerlab::bench
