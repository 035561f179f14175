// The layouts are those of the PTX manual's "Matrix Fragments for mma.m16n8k8" and "mma.m16n8k16 with
// floating point type". Lane 4g + t has the manual's groupID g and threadID_in_group t.
#include "tests/emulator/mma.h"

#include <bit>
#include <cstdint>

namespace acerlab::emulator {
namespace {

constexpr int kRows = 16, kCols = 8;

/// Truncates the 29 mantissa bits that do not fit a float. The manual leaves the rounding unspecified, but
/// real GPUs round toward zero, whose bias accumulates over a long sum, so the emulator does the same.
float toward_zero(double sum) {
  return static_cast<float>(std::bit_cast<double>(std::bit_cast<std::uint64_t>(sum) >> 29U << 29U));
}

/// A register packs kPacked consecutive elements along k, the first in its low bits. `unpack` extracts one.
template <int kPacked, class Unpack>
void multiply(const std::array<MmaOperands*, warpSize>& lanes, Unpack unpack) {
  constexpr int kDepth = 8 * kPacked;
  double a[kRows][kDepth];
  double b[kDepth][kCols];
  for (int lane = 0; lane < warpSize; ++lane) {
    const int g = lane / 4;
    for (int part = 0; part < kPacked; ++part) {
      const auto depth = [&](int half) { return (lane % 4 + 4 * half) * kPacked + part; };
      for (int i = 0; i < 4; ++i) a[g + 8 * (i % 2)][depth(i / 2)] = unpack(lanes[lane]->a[i], part);
      for (int i = 0; i < 2; ++i) b[depth(i)][g] = unpack(lanes[lane]->b[i], part);
    }
  }
  for (int row = 0; row < kRows; ++row) {
    double products[kCols] = {};
    for (int depth = 0; depth < kDepth; ++depth) {
      for (int col = 0; col < kCols; ++col) products[col] += a[row][depth] * b[depth][col];
    }
    for (int col = 0; col < kCols; ++col) {
      float& sum = lanes[row % 8 * 4 + col / 2]->d[row / 8 * 2 + col % 2];
      sum = toward_zero(sum + products[col]);
    }
  }
}

}  // namespace

void multiply(Collective kind, const std::array<MmaOperands*, warpSize>& lanes) {
  if (kind == Collective::kMmaTf32) {
    multiply<1>(lanes, [](unsigned bits, int /*part*/) { return std::bit_cast<float>(bits & 0xffffe000U); });
  } else {
    multiply<2>(lanes,
                [](unsigned bits, int part) { return std::bit_cast<float>(bits >> 16 * part << 16U); });
  }
}

}  // namespace acerlab::emulator
