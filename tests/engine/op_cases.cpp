#include "tests/engine/op_cases.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/ops.h"
#include "engine/views.h"
#include "kernels/random.h"

namespace acerlab::test {
namespace {

using OnTensors = const Operands<Tensor>&;
using Arrays = const Operands<Array>&;
using Entries = const std::vector<double>&;

double total(Entries x) { return std::accumulate(x.begin(), x.end(), 0.0); }
double average(Entries x) { return total(x) / static_cast<double>(x.size()); }
double largest(Entries x) { return x.empty() ? -HUGE_VAL : std::ranges::max(x); }

OpCase unary(const char* name, const std::function<Tensor(const Tensor&)>& op, double (*reference)(double)) {
  return {name, [=](OnTensors in) { return op(in.a); }, [=](Arrays in) { return each(in.a, reference); }};
}

/// A formula that reads the same for tensors and for numbers.
template <class Formula>
OpCase binary(const char* name, Formula formula, bool differentiable = true) {
  return {name, [=](OnTensors in) { return formula(in.a, in.b); },
          [=](Arrays in) { return each(in.a, in.b, formula); }, differentiable};
}

// The ops that those formulas use, for numbers.
using acerlab::equal, acerlab::maximum, acerlab::minimum, acerlab::pow, acerlab::where, std::pow;
double minimum(double a, double b) { return std::min(a, b); }
double maximum(double a, double b) { return std::max(a, b); }
bool equal(double a, double b) { return a == b; }
double where(bool condition, double yes, double no) { return condition ? yes : no; }

std::vector<OpCase> elementwise_cases() {
  const auto tied = [](const auto& x) { return maximum(x, 0.0F); };
  return {
      unary(
          "negate", [](const Tensor& x) { return -x; }, [](double x) { return -x; }),
      unary("relu", relu, [](double x) { return std::max(x, 0.0); }),
      unary("tanh", tanh, [](double x) { return std::tanh(x); }),
      unary("sigmoid", sigmoid, [](double x) { return 1 / (1 + std::exp(-x)); }),
      unary("exp", exp, [](double x) { return std::exp(x); }),
      unary("square", square, [](double x) { return x * x; }),
      unary(
          "log", [](const Tensor& x) { return log(x * x); }, [](double x) { return std::log(x * x); }),
      unary(
          "root", [](const Tensor& x) { return pow(x * x + 1, 0.5F); },
          [](double x) { return std::sqrt(x * x + 1); }),
      unary(
          "whole_powers", [](const Tensor& x) { return pow(x, 3) + pow(x, 1) + pow(x, 0) + pow(2, x); },
          [](double x) { return x * x * x + x + 1 + std::exp2(x); }),
      binary("power", [](const auto& a, const auto& b) { return pow(a * a + 0.5F, b); }),
      unary("copy", copy, [](double x) { return x; }),
      unary("contiguous", contiguous, [](double x) { return x; }),
      binary("add", [](const auto& a, const auto& b) { return a + b; }),
      binary("subtract", [](const auto& a, const auto& b) { return b - a; }),
      binary("multiply", [](const auto& a, const auto& b) { return a * b; }),
      binary("divide", [](const auto& a, const auto& b) { return a / b; }),
      binary("numbers", [](const auto& a, const auto& b) { return (3 - a) * 0.5F + 2 / b; }),
      binary("minimum", [](const auto& a, const auto& b) { return minimum(a, b) + minimum(1.0F, b); }),
      binary("maximum", [](const auto& a, const auto& b) { return maximum(b, a); }),
      binary("where",
             [](const auto& a, const auto& b) { return where(a > 0, a, b) + where(b > 0, 2.0F, a); }),
      binary(
          "less", [=](const auto& a, const auto& b) { return tied(a) < tied(b); }, false),
      binary(
          "at most", [=](const auto& a, const auto& b) { return tied(a) <= tied(b); }, false),
      binary(
          "greater", [=](const auto& a, const auto& b) { return tied(a) > tied(b); }, false),
      binary(
          "at least", [=](const auto& a, const auto& b) { return tied(a) >= tied(b); }, false),
      binary(
          "equal", [=](const auto& a, const auto& b) { return equal(tied(a), tied(b)); }, false),
  };
}

Array masked_log_softmax(const Array& logits, const Array& mask) {
  const Array weights = each(logits, mask, [](double x, double allowed) { return allowed * std::exp(x); });
  return each(weights, reduce(weights, {kCols}, total),
              [](double weight, double sum) { return weight > 0 ? std::log(weight / sum) : -1e30; });
}

Array gathered(const Array& x, const Array& index) {
  return Array::of(index.shape, index.live,
                   [&](At at) { return x(at.with(kCols, static_cast<int>(index(at)))); });
}

std::vector<OpCase> row_cases() {
  return {
      {"log_softmax", [](OnTensors in) { return log_softmax(in.a); },
       [](Arrays in) {
         return masked_log_softmax(in.a, {{1}, {}, {1}});
       }},
      {"masked log_softmax", [](OnTensors in) { return log_softmax(in.b, in.mask); },
       [](Arrays in) { return masked_log_softmax(in.b, in.mask); }},
      {"gather",
       [](OnTensors in) {
         return gather(broadcast_to(in.b, in.b.shape().with(kCols, in.a.cols())), in.index);
       },
       [](Arrays in) { return gathered(in.b, in.index); }},
      {"one_hot", [](OnTensors in) { return one_hot(slice(in.index, kCols, 0, 1), in.a.cols()); },
       [](Arrays in) {
         return Array::of(in.a.shape, in.a.live,
                          [&](At at) { return in.index(at.with(kCols, 0)) == at[kCols]; });
       },
       false},
      {"concat",
       [](OnTensors in) {
         return concat({in.b, in.a});
       },
       [](Arrays in) {
         const int edge = in.b.shape[kCols];
         return Array::of(in.a.shape.with(kCols, edge + in.a.shape[kCols]), in.a.live, [&](At at) {
           return at[kCols] < edge ? in.b(at) : in.a(at.with(kCols, at[kCols] - edge));
         });
       }},
  };
}

std::vector<OpCase> reduction_cases() {
  struct Reduction {
    std::string name;
    Tensor (*along)(const Tensor&, const Axes&);
    Tensor (*whole)(const Tensor&);
    double (*summary)(Entries);
  };
  std::vector<OpCase> cases;
  for (const Reduction& r :
       {Reduction{"sum", sum, sum, total}, {"mean", mean, mean, average}, {"max", max, max, largest}}) {
    for (const std::vector<Axis>& axes : {std::vector{kRows}, {kCols}, {kRows, kCols}}) {
      const bool both = axes.size() == 2;
      cases.push_back({r.name + (both               ? " of all"
                                 : axes[0] == kRows ? " of rows"
                                                    : " of columns"),
                       [=](OnTensors in) { return both ? r.whole(in.a) : r.along(in.a, axes[0]); },
                       [=](Arrays in) { return reduce(in.a, axes, r.summary); }});
    }
  }
  return cases;
}

Array under_counts(const Array& x, const std::vector<int>& live) {
  return Array::of(x.shape, live, [&](At at) { return std::isnan(x(at)) ? 0 : x(at); });
}
Array all_live(const Array& x) { return under_counts(x, {}); }
Tensor all_live(const Tensor& x) { return widen_rows(x, {}); }

/// The second half of an axis, or all of it if it has size 1.
OpCase slice_case(const char* name, Axis axis) {
  return {name,
          [=](OnTensors in) {
            const int size = in.a.shape()[axis];
            return slice(axis == kRows ? all_live(in.a) : in.a, axis, size / 2, size);
          },
          [=](Arrays in) {
            const Array x = axis == kRows ? all_live(in.a) : in.a;
            const int skipped = x.shape[axis] / 2;
            const int counts_skipped = axis == kLearners && !x.live.empty() ? skipped : 0;
            return Array::of(x.shape.with(axis, x.shape[axis] - skipped),
                             {x.live.begin() + counts_skipped, x.live.end()},
                             [&](At at) { return x(at.with(axis, at[axis] + skipped)); });
          },
          axis != kChannels};
}

Shape one_row(const Shape& shape) { return shape.with(kRows, 1).with(kCols, shape[kRows] * shape[kCols]); }

std::vector<OpCase> view_cases() {
  return {
      slice_case("slice of channels", kChannels),
      slice_case("slice of learners", kLearners),
      slice_case("slice of rows", kRows),
      slice_case("slice of columns", kCols),
      {"widen_rows", [](OnTensors in) { return all_live(in.a); }, [](Arrays in) { return all_live(in.a); }},
      {"narrow_rows", [](OnTensors in) { return narrow_rows(in.a, in.fewer); },
       [](Arrays in) {
         return under_counts(in.a, {in.fewer.values.begin(), in.fewer.values.end()});
       }},
      {"narrow_rows and back",
       [](OnTensors in) { return widen_rows(narrow_rows(in.a, in.fewer), in.a.live()); },
       [](Arrays in) {
         return Array::of(in.a.shape, in.a.live,
                          [&](At at) { return at[kRows] < in.fewer(at) ? in.a(at) : 0; });
       }},
      {"transpose", [](OnTensors in) { return transpose(all_live(in.a)); },
       [](Arrays in) { return transposed(all_live(in.a)); }},
      {"reshape", [](OnTensors in) { return reshape(all_live(in.a), one_row(in.a.shape())); },
       [](Arrays in) {
         return Array{one_row(in.a.shape), {}, all_live(in.a).values};
       }},
      {"broadcast_to", [](OnTensors in) { return broadcast_to(in.b, in.a.shape()); },
       [](Arrays in) { return Array::of(in.a.shape, in.b.live, in.b); }},
  };
}

std::vector<OpCase> matrix_cases() {
  return {
      {"matmul", [](OnTensors in) { return matmul(in.a, in.weight); },
       [](Arrays in) { return product(in.a, in.weight); }},
      {"matmul by a transpose", [](OnTensors in) { return matmul(in.a, transpose(all_live(in.mask))); },
       [](Arrays in) { return product(in.a, transposed(all_live(in.mask))); }},
      {"matmul over live rows", [](OnTensors in) { return matmul(transpose(all_live(in.a) + 1), in.a); },
       [](Arrays in) {
         return product(transposed(each(all_live(in.a), [](double x) { return x + 1; })), in.a);
       }},
  };
}

template <class T>
Tensor upload_as(Device device, const Array& array, Storage storage) {
  const Shape& shape = array.shape;
  const std::int64_t rows = shape[kRows];
  const std::int64_t cols = shape[kCols];
  const std::int64_t matrix = storage == Storage::kSpaced ? rows * (2 * cols + 1) : rows * cols;
  Strides strides{matrix * shape[kLearners], matrix};
  strides[kRows] = storage == Storage::kSpaced ? 2 * cols + 1 : storage == Storage::kColumnMajor ? 1 : cols;
  strides[kCols] = storage == Storage::kSpaced ? 2 : storage == Storage::kColumnMajor ? rows : 1;
  Tensor tensor = Tensor::empty<T>(device, {shape[kChannels], shape[kLearners], 1, static_cast<int>(matrix)})
                      .strided(shape, strides);
  std::vector<T> values;
  for (const double value : array.values) {
    values.push_back(std::is_integral_v<T> && std::isnan(value) ? std::numeric_limits<T>::max()
                                                                : static_cast<T>(value));
  }
  tensor.assign(values);
  return tensor;
}

}  // namespace

const std::vector<OpCase>& op_cases() {
  static const std::vector<OpCase> all = [] {
    std::vector<OpCase> cases;
    for (const auto& family : {elementwise_cases, row_cases, reduction_cases, view_cases, matrix_cases}) {
      std::ranges::move(family(), std::back_inserter(cases));
    }
    return cases;
  }();
  return all;
}

const std::vector<Scene>& scenes() {
  static const std::vector<Scene> all{
      {"one number", {1, 1}},
      {"one row, one past a vector", {1, 17}},
      {"one column, one past a block", {2, 257, 1}, {257, 2}},
      {"one past a warp, unequal live rows", {3, 9, 33}, {9, 0, 4}},
      {"one live row or none", {2, 1, 3}, {1, 0}},
      {"more than a block takes", {9, 256}},
      {"spaced", {2, 5, 18}, {3, 5}, Storage::kSpaced},
      {"column-major", {2, 5, 7}, {}, Storage::kColumnMajor},
      {"column-major with live rows", {2, 5, 7}, {4, 1}, Storage::kColumnMajor},
      {"channels repeat", {2, 2, 3, 5}, {2, 3}, Storage::kPacked, kChannels},
      {"learners repeat", {3, 4, 5}, {2, 4, 1}, Storage::kPacked, kLearners},
      {"rows repeat", {2, 40, 6}, {39, 7}, Storage::kPacked, kRows},
      {"columns repeat", {2, 3, 35}, {1, 3}, Storage::kSpaced, kCols},
  };
  return all;
}

Array random_array(const Shape& shape, const std::vector<int>& live, int seed) {
  kernels::Random random(seed, kernels::Purpose::kWeights, 0);
  return Array::of(shape, live, [&](At /*at*/) {
    const float magnitude = 0.25F + 1.75F * random.uniform();
    return random.chance(0.5F) ? magnitude : -magnitude;
  });
}

Operands<Array> operands(const Scene& scene) {
  const auto& [name, shape, live, storage, repeats] = scene;
  const int cols = shape[kCols];
  const Shape narrow = repeats ? shape.with(*repeats, 1) : shape;
  const bool same_rows = narrow[kLearners] == shape[kLearners] && narrow[kRows] == shape[kRows];
  const Array a = random_array(shape, live, 1);
  kernels::Random random(0, kernels::Purpose::kWeights, 0);
  return {a,
          random_array(narrow, same_rows ? live : std::vector<int>(), 2),
          random_array(narrow.with(kRows, cols).with(kCols, 3), {}, 3),
          Array::of(shape, live,
                    [&](At at) { return at[kCols] == cols - 1 || (at[kRows] > 0 && random.chance(0.5F)); }),
          Array::of(shape.with(kCols, 3), live, [&](At /*at*/) { return random.below(cols); }),
          Array::of({shape[kLearners], 1, 1}, {}, [&](At at) { return a.live_rows(at[kLearners]) / 2; })};
}

Tensor upload(Device device, const Array& array, Storage storage) {
  return upload_as<float>(device, array, storage);
}

Operands<Tensor> upload(Device device, const Operands<Array>& arrays, Storage storage) {
  const std::vector<int>& live = arrays.a.live;
  const Tensor counts = live.empty() ? Tensor() : Tensor::from_host(device, arrays.fewer.shape, live);
  const auto put = [&](const Array& array) {
    return upload(device, array, storage).with_live(array.live.empty() ? Tensor() : counts);
  };
  return {
      put(arrays.a),
      put(arrays.b),
      put(arrays.weight),
      put(arrays.mask),
      (storage == Storage::kSpaced ? upload_as<std::uint64_t> : upload_as<int>)(device, arrays.index, storage)
          .with_live(counts),
      upload_as<int>(device, arrays.fewer, Storage::kPacked)};
}

Array download(const Tensor& tensor) {
  const std::vector<float> values = tensor.to_host();
  return {tensor.shape(),
          tensor.live() ? tensor.live().to_host<int>() : std::vector<int>(),
          {values.begin(), values.end()}};
}

}  // namespace acerlab::test
