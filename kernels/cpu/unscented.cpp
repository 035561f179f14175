#include "kernels/cpu/unscented.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/unscented.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

ACERLAB_LANES_BEGIN

/// Calls `visit(tag, first)` to cover [first, end) with vectors of doubles: the widest first, then narrower.
template <int kStep = static_cast<int>(hn::MaxLanes(hn::ScalableTag<double>()))>
HWY_INLINE void for_each_vector(int first, int end, auto visit) {
  for (; first + kStep <= end; first += kStep) visit(hn::CappedTag<double, kStep>(), first);
  if constexpr (kStep > 1) for_each_vector<kStep / 2>(first, end, visit);
}

// With M = exp(2m) and D = exp(2d), tanh(m + d) = 1 − 2/(1 + M·D) and tanh(m − d) = 1 − 2D/(D + M), so two
// opposite sigma points share one exponential. This needs |m| well below the clamp in `exp_twice`.
void tanh_layer(const cpu::TanhLayer& layer, double* images) {
  const int p = layer.offsets;
  for_each_vector(0, layer.units, [&](auto tag, int unit) {
    const auto one = hn::Set(tag, 1), two = hn::Set(tag, 2), spread = hn::Set(tag, layer.spread);
    const auto at = [&](Matrix<const double> matrix, int row) {
      return hn::LoadU(tag, matrix.at(row, unit));
    };
    const auto input = [&](int row) { return at(layer.from_cells, row) + at(layer.from_action, row); };
    const auto sum = [&](auto lanes) { return hn::GetLane(hn::SumOfLanes(tag, lanes)); };
    const auto exp_twice = [&](auto x) {
      constexpr double kMost = 700;  // exp stays finite and above 0
      return hn::Exp(tag, hn::Clamp(two * x, hn::Set(tag, -kMost), hn::Set(tag, kMost)));
    };

    const auto m = exp_twice(input(0)), weight = at(layer.output, 0);
    images[0] += sum(weight * (one - two / (one + m)));
    if (hn::AllTrue(tag, hn::Abs(input(0)) < hn::Set(tag, 300))) {
      for (int j = 1; j <= p; ++j) {
        const auto d = exp_twice(spread * input(j)), change = spread * at(layer.output, j);
        images[j] += sum((weight + change) * (one - two / (one + m * d)));
        images[p + j] += sum((weight - change) * (one - two * d / (d + m)));
      }
      return;
    }
    for (int j = 1; j <= p; ++j) {
      const auto offset = spread * input(j), change = spread * at(layer.output, j);
      images[j] += sum((weight + change) * hn::Tanh(tag, input(0) + offset));
      images[p + j] += sum((weight - change) * hn::Tanh(tag, input(0) - offset));
    }
  });
}

void downdate(int size, double keep, double shed, double weight, double* column, double* sum) {
  for_each_vector(0, size, [=](auto tag, int i) {
    const auto old = hn::LoadU(tag, column + i), total = hn::LoadU(tag, sum + i);
    hn::StoreU(hn::NegMulAdd(hn::Set(tag, shed), total, hn::Mul(hn::Set(tag, keep), old)), tag, column + i);
    hn::StoreU(hn::MulAdd(hn::Set(tag, weight), old, total), tag, sum + i);
  });
}

ACERLAB_LANES_END

#if HWY_ONCE
namespace acerlab::kernels {

HWY_EXPORT(tanh_layer);
HWY_EXPORT(downdate);

void cpu::add_sigma_point_values(const TanhLayer& layer, double* images) {
  HWY_DYNAMIC_DISPATCH(tanh_layer)(layer, images);
}

void cpu::downdate_column(int size, double keep, double shed, double weight, double* column, double* sum) {
  HWY_DYNAMIC_DISPATCH(downdate)(size, keep, shed, weight, column, sum);
}

}  // namespace acerlab::kernels
#endif
