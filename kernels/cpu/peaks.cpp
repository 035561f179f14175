#include "kernels/peaks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/peaks.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

ACERLAB_LANES_BEGIN

void peak_arithmetic(const PeakArithmetic& op) {
  const FloatTag tag;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(tag));
  const auto scale = hn::Set(tag, op.scale);
  const auto shift = hn::Set(tag, op.shift);
  for (float* at = op.values.data; at < op.values.data + op.values.cols;
       at += PeakArithmetic::kChains * lanes) {
    std::array<hn::Vec<FloatTag>, PeakArithmetic::kChains> chains;
    for (int i = 0; i < PeakArithmetic::kChains; ++i) chains[i] = hn::Load(tag, at + i * lanes);
    for (int round = 0; round < op.rounds; ++round) {
#pragma GCC unroll 16
      for (auto& chain : chains) chain = hn::MulAdd(chain, scale, shift);
    }
    for (int i = 0; i < PeakArithmetic::kChains; ++i) hn::Store(chains[i], tag, at + i * lanes);
  }
}

void peak_bandwidth(const PeakBandwidth& op) {
  constexpr int kStreams = 8;
  const FloatTag tag;
  const auto lanes = static_cast<std::ptrdiff_t>(hn::Lanes(tag));
  const auto sweep = [&, first = op.values.data, last = op.values.data + op.values.cols,
                      rounds = op.rounds](auto visit) HWY_ATTR {
    for (int round = 0; round < rounds; ++round) {
      for (float* at = first; at < last; at += kStreams * lanes) {
#pragma GCC unroll 8
        for (int i = 0; i < kStreams; ++i) visit(at + i * lanes, i);
      }
      // Without this fence the compiler may merge two sweeps into one, which moves half the bytes.
      HWY_FENCE;
    }
  };
  if (!op.sums)
    return sweep([&](float* at, int /*stream*/)
                     HWY_ATTR { hn::Store(hn::Add(hn::Load(tag, at), hn::Set(tag, 1)), tag, at); });
  std::array<hn::Vec<FloatTag>, kStreams> sums;
  sums.fill(hn::Zero(tag));
  sweep([&](const float* at, int stream)
            HWY_ATTR { sums[stream] = hn::Add(sums[stream], hn::Load(tag, at)); });
  std::fill_n(op.sums.data, op.sums.cols, 0.0F);
  for (const auto& sum : sums) *op.sums.data += hn::GetLane(hn::SumOfLanes(tag, sum));
}

ACERLAB_LANES_END

ACERLAB_ON_CPU(PeakArithmetic, peak_arithmetic)
ACERLAB_ON_CPU(PeakBandwidth, peak_bandwidth)
