#include "bench/roofline.h"

#include <unistd.h>

#include <algorithm>
#include <limits>

#include "bench/rate.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "kernels/peaks.h"

namespace acerlab::bench {
namespace {

using kernels::PeakArithmetic;
using kernels::PeakBandwidth;

/// The best rounds a second of an op, in launches long enough to hide their cost.
template <class Op>
double peak_of(Device device, Op op) {
  constexpr double kSeconds = 0.04;
  const double launch_seconds = device.is_cuda() ? 2e-3 : 2e-4;
  const auto run = [&] {
    launch(device, op);
    device.synchronize();
  };
  op.rounds = 1;
  run();  // loads the kernel and fills the cache
  while (std::min(seconds_of(run), seconds_of(run)) < launch_seconds) op.rounds *= 2;
  return measure({1.0 * op.rounds, run}, kSeconds).best;
}

/// The better of reading alone, and of reading and writing.
double bandwidth(Device device, double bytes) {
  const int pieces = std::max(1, static_cast<int>(bytes / sizeof(float) / PeakBandwidth::kPiece));
  const Tensor values = zeros(device, {1, pieces * PeakBandwidth::kPiece});
  const Tensor sums = zeros(device, {1, pieces});
  return 1.0 * values.cols() * sizeof(float) *
         std::max(peak_of(device, PeakBandwidth{values.out(), 0, sums.out()}),
                  2 * peak_of(device, PeakBandwidth{values.out()}));
}

std::vector<Roofline::Level> caches(Device device) {
  if (device.is_cuda()) return {{"L2", static_cast<double>(kernels::cuda::l2_bytes(device.index()))}};
  const auto size = [](int which) { return static_cast<double>(sysconf(which)); };
  std::vector<Roofline::Level> levels{{"L1", size(_SC_LEVEL1_DCACHE_SIZE)},
                                      {"L2", size(_SC_LEVEL2_CACHE_SIZE)},
                                      {"L3", size(_SC_LEVEL3_CACHE_SIZE)}};
  std::erase_if(levels, [](const auto& level) { return level.capacity <= 0; });
  return levels;
}

}  // namespace

Roofline Roofline::measure(Device device) {
  // On a GPU, a dozen waves of blocks, so that the last, which may be partly empty, counts for little.
  const int lanes = device.is_cuda() ? static_cast<int>(kernels::cuda::l2_bytes(device.index()) / 16) : 16;
  const Tensor values = zeros(device, {1, lanes * PeakArithmetic::kChains});
  Roofline roofline{2.0 * values.cols() * peak_of(device, PeakArithmetic{values.out(), 0, 0.5F, 1}),
                    caches(device)};

  // A level is measured a little beyond the one before, since other cores may be using the rest of it, and an
  // H100 keeps in each half of its L2 a copy of what that half's multiprocessors read.
  constexpr double kBeyond = 4, kMostBytes = 1 << 29;
  double before = kMostBytes;
  for (Level& level : roofline.levels) {
    level.bytes_per_second = bandwidth(device, std::min(kBeyond * before, level.capacity / 3));
    before = level.capacity;
  }
  roofline.levels.push_back({"memory", std::numeric_limits<double>::infinity(),
                             bandwidth(device, std::min(2 * kBeyond * before, kMostBytes))});
  return roofline;
}

Roofline::Bound Roofline::bound(const Work& work) const {
  Bound least;
  const auto raise = [&](double seconds, const std::string& name) {
    if (seconds > least.seconds) least = {seconds, name};
  };
  raise(work.flops / flops_per_second, "FMA");
  double nearer = 0;
  for (const Level& level : levels) {
    raise((work.bytes - nearer) / level.bytes_per_second, level.name);
    nearer = 2 * level.capacity;  // what is updated in place counts twice
  }
  return least;
}

}  // namespace acerlab::bench
