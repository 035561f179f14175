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

/// Returns the op's best rate in rounds per second, using launches long enough to hide their overhead.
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

/// Returns bytes per second on a buffer of this size: the better of a read-only and a read-write loop.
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
  // A GPU gets about a dozen waves of blocks, so that a partly empty last wave barely affects the rate.
  const int lanes = device.is_cuda() ? static_cast<int>(kernels::cuda::l2_bytes(device.index()) / 16) : 16;
  const Tensor values = zeros(device, {1, lanes * PeakArithmetic::kChains});
  Roofline roofline{2.0 * values.cols() * peak_of(device, PeakArithmetic{values.out(), 0, 0.5F, 1}),
                    caches(device)};

  // Each cache is measured with a buffer only a few times the size of the previous level. Other cores may be
  // using the rest, and each half of an H100's L2 keeps its own copy of what its multiprocessors read.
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
    nearer = 2 * level.capacity;  // data updated in place counts as a read and a write
  }
  return least;
}

}  // namespace acerlab::bench
