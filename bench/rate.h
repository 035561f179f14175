// Timing rounds of work.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

namespace acerlab::bench {

/// Work a second, over rounds of equal work.
struct Rate {
  /// `rates` has one for each round, and at least one.
  static Rate of(std::vector<double> rates);

  /// The distance between the quartiles, as a share of the median. One round has none: NaN.
  double spread() const { return rounds > 1 ? (upper_quartile - lower_quartile) / median : std::nan(""); }

  double median = 0, lower_quartile = 0, upper_quartile = 0, best = 0;
  int rounds = 0;
  double cores = 0;  ///< the process's CPU time over the wall time, in those rounds
};

/// By the wall clock.
double seconds_of(const std::function<void()>& work);

/// The CPU time that all the threads of this process have used.
double cpu_seconds();

struct Rounds {
  double work;                    ///< of one round
  std::function<void()> round;    ///< returns when its work is done
  std::function<void()> prepare;  ///< optional: comes before each round, outside the clock
  int least_rounds = 3;
};

/// Repeats the round for this long.
Rate measure(const Rounds& rounds, double seconds);

}  // namespace acerlab::bench
