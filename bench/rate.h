// Measures throughput by timing repeated rounds of work.
#pragma once

#include <cmath>
#include <functional>
#include <vector>

namespace acerlab::bench {

/// Statistics of the work done per second, over rounds of equal work.
struct Rate {
  /// `rates` has one entry per round, and must not be empty.
  static Rate of(std::vector<double> rates);

  /// Returns the interquartile range as a fraction of the median, or NaN if there was only one round.
  double spread() const { return rounds > 1 ? (upper_quartile - lower_quartile) / median : std::nan(""); }

  double median = 0, lower_quartile = 0, upper_quartile = 0, best = 0;
  int rounds = 0;
  double cores = 0;  ///< the process's CPU time divided by the wall time, during the rounds
};

/// Returns the wall-clock time that `work` takes.
double seconds_of(const std::function<void()>& work);

/// Returns the CPU time that all the threads of this process have used.
double cpu_seconds();

struct Rounds {
  double work;                    ///< the units of work in one round
  std::function<void()> round;    ///< must not return until its work is done
  std::function<void()> prepare;  ///< optional; runs before each round and is not timed
  int least_rounds = 3;
};

/// Repeats the round for `seconds`, and at least `least_rounds` times.
Rate measure(const Rounds& rounds, double seconds);

}  // namespace acerlab::bench
