#include "bench/rate.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <utility>

namespace acerlab::bench {
namespace {

double quantile(const std::vector<double>& sorted, double share) {
  const double place = share * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], place - std::floor(place));
}

}  // namespace

Rate Rate::of(std::vector<double> rates) {
  std::ranges::sort(rates);
  return {quantile(rates, 0.5), quantile(rates, 0.25), quantile(rates, 0.75), rates.back(),
          static_cast<int>(rates.size())};
}

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

Rate measure(const Rounds& rounds, double seconds) {
  const auto& [work, round, prepare, least_rounds] = rounds;
  std::vector<double> rates;
  double on_cpu = 0, on_wall = 0;
  for (double spent = 0; spent < seconds || std::ssize(rates) < least_rounds;) {
    if (prepare) spent += seconds_of(prepare);
    const double cpu_before = cpu_seconds();
    const double taken = seconds_of(round);
    on_cpu += cpu_seconds() - cpu_before;
    on_wall += taken;
    rates.push_back(work / taken);
    spent += taken;
  }
  Rate rate = Rate::of(std::move(rates));
  rate.cores = on_cpu / on_wall;
  return rate;
}

}  // namespace acerlab::bench
