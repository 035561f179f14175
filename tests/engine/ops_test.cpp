#include "engine/ops.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "engine/autodiff.h"
#include "engine/views.h"
#include "tests/engine/errors.h"
#include "tests/engine/op_cases.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

ACERLAB_BACKEND_SUITE(Ops)

/// The rounding that one term of size 1 may bring: a few units in the last place, as exp and log have.
constexpr double kRounding = 8 * FLT_EPSILON;

void expect_agreement(const Array& actual, const Array& expected, double terms) {
  ASSERT_EQ(actual.shape.text(), expected.shape.text());
  ASSERT_EQ(actual.live, expected.live);
  // The mean of no rows is rightly NaN, which `near` never accepts.
  const auto comparable = [](double x) { return std::isnan(x) ? DBL_MAX : x; };
  const auto tolerance = [&](double x) { return std::isfinite(x) ? kRounding * (terms + std::abs(x)) : 0; };
  EXPECT_TRUE(near(each(actual, comparable).living(), each(expected, comparable).living(),
                   each(expected, tolerance).living()));
}

TEST_P(Ops, AgreeWithTheReference) {
  for (const Scene& scene : scenes()) {
    const Operands<Array> arrays = operands(scene);
    const Operands<Tensor> tensors = upload(device(), arrays, scene.storage);
    for (const OpCase& test : op_cases()) {
      SCOPED_TRACE(test.name + ", " + scene.name);
      const Array expected = test.reference(arrays);
      const bool is_product = test.name.starts_with("matmul");
      const std::int64_t terms = is_product ? std::max(scene.shape[kRows], scene.shape[kCols])
                                            : 1 + scene.shape.elements() / expected.shape.elements();
      expect_agreement(download(test.op(tensors)), expected, static_cast<double>(terms));
    }
  }
}

/// Σ a·b over the live entries of each channel, and its rounding.
struct Dots {
  Dots(const Array& a, const Array& b) {
    const Array terms = each(a, b, std::multiplies());
    const std::vector<double> living = terms.living();
    values.resize(terms.shape[kChannels]);
    rounding.resize(values.size(), kRounding);
    for (std::size_t i = 0; i < living.size(); ++i) {
      const std::size_t channel = i * values.size() / living.size();
      values[channel] += living[i];
      rounding[channel] += kRounding * std::abs(living[i]);
    }
  }

  std::vector<double> values, rounding;
};

/// The reference's derivative along a direction of one operand, by central differences.
Array slope(const OpCase& test, const Operands<Array>& at, Array Operands<Array>::*operand,
            const Array& direction) {
  constexpr double kStep = 1e-8;  // below the gap between two floats, so it crosses no kink
  const auto moved = [&](double step) {
    Operands<Array> there = at;
    there.*operand = each(at.*operand, direction, [=](double x, double d) { return x + step * d; });
    return test.reference(there);
  };
  return each(moved(kStep), moved(-kStep),
              [](double up, double down) { return std::isfinite(up) ? (up - down) / (2 * kStep) : 0; });
}

// Two cotangents go back at once. No entry of a direction is near zero, so a wrong entry of a gradient shows.
TEST_P(Ops, GradientsMatchFiniteDifferences) {
  constexpr std::array kMoved{&Operands<Array>::a, &Operands<Array>::b, &Operands<Array>::weight};
  for (const Scene& scene : scenes()) {
    if (scene.shape[kChannels] > 1) continue;
    const Operands<Array> arrays = operands(scene);
    Operands<Tensor> in = upload(device(), arrays, scene.storage);
    const std::vector<Tensor> leaves{in.a = variable(in.a), in.b = variable(in.b),
                                     in.weight = variable(in.weight)};
    for (const OpCase& test : op_cases()) {
      SCOPED_TRACE(test.name + ", " + scene.name);
      const Tensor out = test.op(in);
      ASSERT_EQ(out.origin().node != nullptr, test.differentiable);
      if (!test.differentiable) continue;
      const Array cotangent = random_array(out.shape().with(kChannels, 2), download(out).live, 4);
      const auto found =
          backward({{out, upload(device(), cotangent, scene.storage).with_live(out.live())}}, leaves);
      for (std::size_t i = 0; i < kMoved.size(); ++i) {
        const Array& operand = arrays.*kMoved[i];
        const Array direction = random_array(operand.shape, operand.live, 5);
        const Dots actual(download(found[i]), direction);
        const Dots expected(cotangent, slope(test, arrays, kMoved[i], direction));
        const double rounding = std::ranges::max(actual.rounding) + std::ranges::max(expected.rounding);
        EXPECT_TRUE(near(actual.values, expected.values, rounding)) << "operand " << i;
      }
    }
  }
}

Tensor row(Device device, const std::vector<float>& values) {
  return Tensor::from_host(device, {1, static_cast<int>(values.size())}, values);
}

/// 1 where x is NaN.
Tensor is_nan(const Tensor& x) { return 1 - equal(x, x); }

TEST_P(Ops, AMaskedLogitReachesNothing) {
  const Tensor logits = variable(row(device(), {NAN, 1000, HUGE_VALF, 1000, -HUGE_VALF}));
  const Tensor log_pi = log_softmax(logits, row(device(), {0, 1, 0, 1, 0}));
  EXPECT_TRUE(near(exp(log_pi), {0, 0.5, 0, 0.5, 0}, {0, 1e-6, 0, 1e-6, 0}));
  const Tensor entropy = -sum(exp(log_pi) * log_pi);
  EXPECT_TRUE(near(entropy, std::log(2), 1e-6));
  const Tensor loss = entropy + sum(log_pi * row(device(), {1, 1, 1, 0, 1}));
  EXPECT_TRUE(near(gradients({loss}, {logits})[0], {0, 0.5, 0, -0.5, 0}, {0, 1e-6, 0, 1e-6, 0}));
}

TEST_P(Ops, KeepNaN) {
  const Tensor x = row(device(), {1, NAN, 3});
  for (const Tensor& y : {relu(x), tanh(x), sigmoid(x), exp(x), log(x), minimum(x, 2), minimum(2, x),
                          maximum(x, 2), maximum(2, x)}) {
    EXPECT_TRUE(near(is_nan(y), {0, 1, 0}, 0));
  }
  EXPECT_TRUE(
      near(is_nan(concat({max(x, kCols), max(transpose(x), kRows), log_softmax(x)})), {1, 1, 1, 1, 1}, 0));
}

TEST_P(Ops, SaturateAsTheirLimitsDo) {
  const Tensor x = row(device(), {-HUGE_VALF, -200, 200, HUGE_VALF});
  EXPECT_TRUE(near(exp(x), {0, 0, HUGE_VAL, HUGE_VAL}, 0));
  EXPECT_TRUE(near(sigmoid(x), {0, 0, 1, 1}, 0));
  EXPECT_TRUE(near(tanh(x), {-1, -1, 1, 1}, FLT_EPSILON));
  EXPECT_TRUE(near(log(row(device(), {0, HUGE_VALF})), {-HUGE_VAL, HUGE_VAL}, 0));
}

TEST_P(Ops, TiesShareTheGradientOfMax) {
  const Tensor x = variable(Tensor::from_host<float>(device(), {2, 3}, {7, 7, 1, 7, 2, 3}));
  EXPECT_TRUE(near(gradients({3 * max(x)}, {x})[0], {1, 1, 0, 1, 0, 0}, 0));
}

struct Choice {
  static constexpr const char* kTypeName = "choice";
  std::uint64_t wide;
  int narrow;
  float weight;
};

TEST_P(Ops, AnIndexOutOfRangeGivesNaN) {
  const Tensor choices =
      Tensor::from_host<Choice>(device(), {3, 1}, {{1, 1, 0}, {2, 2, 0}, {1ULL << 32U, -1, 0}});
  for (const Tensor& index : {choices.field(&Choice::wide), choices.field(&Choice::narrow)}) {
    const Tensor picked = gather(row(device(), {5, 6}), index);
    EXPECT_TRUE(near(where(is_nan(picked), -1, picked), {6, -1, -1}, 0));
    const Tensor hot = one_hot(index, 2);
    EXPECT_TRUE(near(where(is_nan(hot), -1, hot), {0, 1, -1, -1, -1, -1}, 0));
  }
}

TEST_P(Ops, CopyAnyTypeInTheRowsLiveInBoth) {
  const auto counts = [](const std::vector<int>& live) {
    return Tensor::from_host(device(), {2, 1, 1}, live);
  };
  const Tensor bytes = Tensor::filled<std::uint8_t>(device(), {2, 3, 1}, 0);
  const Tensor source = Tensor::from_host<std::uint8_t>(device(), {2, 3, 1}, {1, 2, 3, 4, 5, 6});
  copy_into(bytes.with_live(counts({1, 3})), source.with_live(counts({3, 2})));
  EXPECT_EQ(bytes.to_host<std::uint8_t>(), (std::vector<std::uint8_t>{1, 0, 0, 4, 5, 0}));

  const Tensor choices = Tensor::filled(device(), {2, 2}, Choice{});
  copy_into(slice(choices, kCols, 1, 2), Tensor::filled(device(), {1, 1}, Choice{1ULL << 40U, 7, 0.5F}));
  fill(slice(choices, kRows, 1, 2).field(&Choice::weight), 2);
  EXPECT_EQ(choices.field(&Choice::wide).to_host<std::uint64_t>()[3], 1ULL << 40U);
  EXPECT_EQ(choices.field(&Choice::narrow).to_host<int>(), (std::vector{0, 7, 0, 7}));
  EXPECT_TRUE(near(choices.field(&Choice::weight), {0, 0.5, 2, 2}, 0));
}

TEST_P(Ops, ToDenseReadsOnlyTheCellsInUse) {
  constexpr kernels::Cell kUnused{1 << 30, NAN};
  const Tensor cells = Tensor::from_host<kernels::Cell>(
      device(), {3, 2}, {{0, 5}, {32, 6}, kUnused, kUnused, kUnused, kUnused});
  const SparseRows matrix{cells.with_live(Tensor::filled(device(), {1, 1}, 2)),
                          Tensor::from_host<int>(device(), {3, 1}, {2, 0, 2}), 33};
  std::vector<double> expected(66);
  expected[0] = 5;
  expected[32] = 6;
  EXPECT_TRUE(near(download(to_dense(matrix)).living(), expected, 0));
}

TEST_P(Ops, ViewsShareMemory) {
  const Tensor x = zeros(device(), {2, 3});
  for (const Tensor& view :
       {slice(x, kCols, 0, 2), transpose(x), reshape(x, {3, 2}), broadcast_to(x, {4, 2, 3}),
        narrow_rows(x, Tensor::filled(device(), {1, 1}, 1)), contiguous(x)}) {
    EXPECT_TRUE(view.aliases(x));
  }
}

TEST_P(Ops, ErrorsNameTheOpAndBothValues) {
  const Tensor x = zeros(device(), {2, 3});
  const Tensor y = zeros(device(), {2, 4});
  const Tensor integers = Tensor::filled(device(), {2, 3}, 0);
  const auto narrowed = [&] { return narrow_rows(x, Tensor::filled(device(), {1, 1}, 1)); };
  EXPECT_TRUE(refuses([&] { x + y; }, {"add", "[2, 3]", "[2, 4]"}));
  EXPECT_TRUE(refuses([&] { remainder(x, integers); }, {"remainder", "i32", "f32"}));
  EXPECT_TRUE(refuses([&] { x - Tensor(); }, {"subtract", "absent"}));
  EXPECT_TRUE(refuses([&] { acerlab::minimum(1, 2); }, {"minimum", "tensor"}));
  EXPECT_TRUE(refuses([&] { maximum(narrowed(), narrowed()); }, {"maximum", "live counts"}));
  EXPECT_TRUE(refuses(
      [&] {
        return narrowed() < zeros(device(), {5, 2, 3});
      },
      {"less", "[2, 3]", "[5, 2, 3]"}));
  EXPECT_TRUE(refuses([&] { matmul(x, y); }, {"matmul", "3 columns", "2 rows"}));
  EXPECT_TRUE(refuses([&] { log_softmax(x, y); }, {"log_softmax", "[2, 3]", "[2, 4]"}));
  EXPECT_TRUE(refuses([&] { gather(x, y); }, {"gather", "f32", "i32"}));
  EXPECT_TRUE(refuses([&] { concat({x, transpose(x)}); }, {"concat", "[2, ", "[3, "}));
  EXPECT_TRUE(refuses([&] { sum(x, kLearners); }, {"sum", "learners", "rows"}));
  EXPECT_TRUE(refuses([&] { copy_into(x, integers); }, {"copy_into", "i32", "f32"}));
  EXPECT_TRUE(refuses([&] { copy_into(slice(x, kRows, 0, 1), x); }, {"copy_into", "[2, 3]", "[1, 3]"}));
  EXPECT_TRUE(refuses([&] { slice(x, kCols, 1, 4); }, {"slice", "[1, 4)", "[2, 3]"}));
  EXPECT_TRUE(refuses([&] { reshape(x, {4, 2}); }, {"reshape", "[2, 3]", "[4, 2]"}));
  EXPECT_TRUE(refuses([&] { broadcast_to(x, {2, 6}); }, {"broadcast_to", "[2, 3]", "[2, 6]"}));
  EXPECT_TRUE(refuses([&] { reshape(narrowed(), {3, 2}); }, {"reshape", "live counts", "[3, 2]"}));
  if (device().is_cuda()) {
    EXPECT_TRUE(refuses([&] { x + zeros(Device::cpu(), {2, 3}); }, {"add", "cpu", "cuda:0"}));
  }
}

}  // namespace
}  // namespace acerlab::test
