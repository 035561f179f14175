#include "engine/nn/step.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/autodiff.h"
#include "engine/error.h"
#include "engine/views.h"

namespace acerlab::nn {
namespace {

/// These limits keep every size and every product of two within an int64, whatever a file claims.
constexpr double kMostEntries = 1 << 26;
constexpr int kMostInputs = 1024, kLargestWindow = 4096;

double product_of(auto first, auto last) {
  return std::accumulate(first, last, 1.0,
                         [](double product, double size) { return product * std::max(std::abs(size), 1.0); });
}

/// One call of a step. Each accessor throws if the step lacks that argument.
struct Call {
  void require(bool holds, const char* fault) const {
    if (!holds) throw TensorError(fmt::format("{}: {}", step.op, fault));
  }
  const Tensor& tensor(int i = 0) const {
    require(!inputs[i].is_number, "it takes a tensor, not a number");
    return inputs[i].tensor;
  }
  /// Returns the input, or an absent tensor in place of a number.
  Tensor mask() const { return inputs[1].tensor; }
  int size(std::size_t i) const {
    require(i < step.sizes.size(), "it lacks a size");
    return step.sizes[i];
  }
  Axis axis(std::size_t i = 0) const {
    int rank = 0;
    for (const Operand& input : inputs)
      rank = std::max(rank, input.is_number ? 0 : input.tensor.shape().rank());
    require(size(i) < 0 && size(i) > -rank,
            "it cannot run along the learners, or along an axis that its inputs lack");
    return static_cast<Axis>(kCols + 1 + size(i));
  }
  Axes axes() const {
    std::vector<Axis> all;
    while (all.size() < step.sizes.size()) all.push_back(axis(all.size()));
    return all;
  }
  Shape shape() const { return shape_of(step, tensor().learners(), rows); }
  double number() const {
    require(step.numbers.size() == 1, "it takes one number");
    return step.numbers.front();
  }
  int whole(double value) const {
    require(value == std::trunc(value) && value >= INT_MIN && value <= INT_MAX,
            "a number does not fit in i32");
    return static_cast<int>(value);
  }

  const Step& step;
  const std::vector<Operand>& inputs;
  Device device;
  int rows;
};

template <class T>
Operand constant(const Call& call) {
  std::vector<T> values;
  for (const double value : call.step.numbers)
    values.push_back(std::is_integral_v<T> ? call.whole(value) : value);
  return Tensor::from_host(call.device, shape_of(call.step, 1, 0), values);
}

Operand joined_parts(const Call& call) {
  std::vector<Tensor> parts;
  while (parts.size() < call.inputs.size()) parts.push_back(call.tensor(static_cast<int>(parts.size())));
  return concat(parts, call.axis());
}

Operand unfolded(const Call& call) {
  const std::vector<int>& sizes = call.step.sizes;
  const auto steps = sizes.begin() + std::ssize(sizes) / 2;
  call.require(product_of(sizes.begin(), steps) <= kLargestWindow, "its window has over 4,096 places");
  return unfold(call.tensor(), {sizes.begin(), steps}, {steps, sizes.end()});
}

Operand multiplied(const Call& call) {
  call.require(std::min(call.tensor(0).shape().rank(), call.tensor(1).shape().rank()) >= 3,
               "it takes tensors of at least 3 axes");
  return matmul(call.tensor(0), call.tensor(1));
}

/// Takes rows of a table. It gathers along the batch, so that the gradient is summed straight into the table.
Operand looked_up(const Call& call) {
  const Tensor &table = call.tensor(0), &indices = call.tensor(1);
  std::vector<int> sizes = indices.shape().sizes();
  call.require(table.shape().rank() == 3 && sizes.size() > 1, "it takes a matrix, and indices for each row");
  const auto each = static_cast<int>(product_of(sizes.begin() + 2, sizes.end()));
  const Tensor columns = permute(reshape(indices, Shape::of({sizes[0], sizes[1], each, 1})), {0, 2, 1, 3});
  sizes[0] = std::max(sizes[0], table.learners());
  sizes.push_back(table.cols());
  return reshape(permute(gather(table, columns, kRows), {0, 2, 1, 3}), Shape::of(sizes));
}

/// Takes one turn of kernels/gru.h, given its x, s and h.
Operand gated(const Call& call) {
  const Tensor &x = call.tensor(0), &s = call.tensor(1), &before = call.tensor(2);
  const int units = before.cols();
  const Shape wide = before.shape().with(kCols, 3 * units);
  call.require(x.shape() == wide && s.shape() == wide,
               "its first two inputs must have three columns for each of the third's");
  const auto third = [units](const Tensor& all, int i) {
    return slice(all, kCols, i * units, (i + 1) * units);
  };
  const Tensor gates = sigmoid(slice(x, kCols, 0, 2 * units) + slice(s, kCols, 0, 2 * units));
  const Tensor candidate = tanh(third(x, 2) + third(gates, 0) * third(s, 2));
  return candidate + third(gates, 1) * (before - candidate);
}

template <Tensor (*kOp)(const Tensor&)>
Operand unary(const Call& call) {
  return kOp(call.tensor());
}

template <Tensor (*kOp)(const Operand&, const Operand&)>
Operand binary(const Call& call) {
  return kOp(call.inputs[0], call.inputs[1]);
}

struct Operation {
  int inputs;  ///< or −1 for any number
  Operand (*run)(const Call&);
  bool is_along_an_axis = false;
};

const Operation& operation_of(const Step& step) {
  using C = const Call&;
  // clang-format off
  static const std::map<std::string, Operation> all{
      // The model supplies the values of these five.
      {"observation", {0}}, {"state", {0}}, {"keep", {2}}, {"parameter", {0}}, {"linear", {1}},

      {"number", {0, [](C c) -> Operand { return c.number(); }}},
      {"integer", {0, [](C c) -> Operand { return c.whole(c.number()); }}},
      {"numbers", {0, constant<float>}},
      {"integers", {0, constant<int>}},
      {"arange", {0, [](C c) -> Operand { return arange(c.device, c.size(0)); }}},

      {"to_float", {1, unary<to_float>}}, {"to_integer", {1, unary<to_integer>}},
      {"negate", {1, unary<operator- >}}, {"abs", {1, unary<abs>}},
      {"relu", {1, unary<relu>}},         {"tanh", {1, unary<tanh>}},
      {"sigmoid", {1, unary<sigmoid>}},   {"exp", {1, unary<exp>}},
      {"log", {1, unary<log>}},           {"sqrt", {1, unary<sqrt>}},
      {"square", {1, unary<square>}},     {"stop_gradient", {1, unary<stop_gradient>}},

      {"add", {2, binary<operator+ >}},            {"subtract", {2, binary<operator- >}},
      {"multiply", {2, binary<operator* >}},       {"divide", {2, binary<operator/ >}},
      {"floor_divide", {2, binary<floor_divide>}}, {"remainder", {2, binary<remainder>}},
      {"minimum", {2, binary<minimum>}},           {"maximum", {2, binary<maximum>}},
      {"less", {2, binary<operator< >}},           {"at_most", {2, binary<operator<= >}},
      {"equal", {2, binary<equal>}},               {"pow", {2, binary<pow>}},
      {"where", {3, [](C c) -> Operand { return where(c.tensor(), c.inputs[1], c.inputs[2]); }}},

      {"sum", {1, [](C c) -> Operand { return sum(c.tensor(), c.axes()); }}},
      {"max", {1, [](C c) -> Operand { return max(c.tensor(), c.axes()); }}},
      {"softmax", {2, [](C c) -> Operand { return softmax(c.tensor(), c.mask(), c.axis()); }, true}},
      {"log_softmax", {2, [](C c) -> Operand { return log_softmax(c.tensor(), c.mask(), c.axis()); }, true}},
      {"gather", {2, [](C c) -> Operand { return gather(c.tensor(0), c.tensor(1), c.axis()); }, true}},
      {"scatter_add", {2, [](C c) -> Operand { return scatter_add(c.inputs[0], c.tensor(1), c.size(1), c.axis()); }, true}},
      {"linear_scan", {2, [](C c) -> Operand { return linear_scan(c.tensor(0), c.tensor(1), c.axis()); }, true}},
      {"concat", {-1, joined_parts, true}},
      {"unfold", {1, unfolded}},
      {"matmul", {2, multiplied}},
      {"look_up", {2, looked_up}},
      {"gru", {3, gated}},

      {"slice", {1, [](C c) -> Operand { return slice(c.tensor(), c.axis(), c.size(1), c.size(2), c.size(3)); }, true}},
      {"flip", {1, [](C c) -> Operand { return flip(c.tensor(), c.axis()); }, true}},
      {"permute", {1, [](C c) -> Operand { return permute(c.tensor(), c.step.sizes); }}},
      {"swap_axes", {1, [](C c) -> Operand { return swap_axes(c.tensor(), c.axis(0), c.axis(1)); }}},
      {"reshape", {1, [](C c) -> Operand { return reshape(c.tensor(), c.shape()); }}},
      {"broadcast_to", {1, [](C c) -> Operand { return broadcast_to(c.tensor(), c.shape()); }}}};
  // clang-format on
  const auto found = all.find(step.op);
  if (found == all.end()) throw TensorError(fmt::format("this version has no op {:?}", step.op));
  return found->second;
}

/// Returns the shape of one of the steps whose values the model supplies.
Shape supplied_shape(const Call& call) {
  const Step& step = call.step;
  if (step.op == "parameter") {
    call.require(step.numbers.size() == 2, "it takes a mean and a deviation");
    const Shape shape = shape_of(step, 1, 0);
    return shape.with_rank(std::max(shape.rank(), 3));
  }
  if (step.op == "linear") {
    call.require(step.numbers.size() <= 1 && call.tensor().shape().rank() >= 3,
                 "it takes a tensor of at least 3 axes, and one deviation");
    call.require(call.size(0) > 0, "it needs at least one output");
    return call.tensor().shape().with(kCols, call.size(0));
  }
  if (step.op != "keep") return {1, call.rows, call.size(0)};
  const Shape &state = call.tensor(0).shape(), &next = call.tensor(1).shape();
  if (state != next || call.tensor(1).holds_integers())
    throw TensorError(fmt::format("a state of {} numbers for each row cannot keep {} of shape {}",
                                  state[kCols], call.tensor(1).type().name, next.text()));
  return state;
}

}  // namespace

Shape shape_of(const Step& step, int learners, int rows) {
  if (product_of(step.sizes.begin(), step.sizes.end()) > kMostEntries)
    throw TensorError(fmt::format("{}: the shape [{}] is too large", step.op, fmt::join(step.sizes, ", ")));
  std::vector<int> sizes{learners};
  for (const int size : step.sizes) sizes.push_back(size == kAnyRows && sizes.size() == 1 ? rows : size);
  return Shape::of(sizes);
}

bool runs_along_an_axis(const Step& step) { return operation_of(step).is_along_an_axis; }

Operand run(const Step& step, const std::vector<Operand>& inputs, Device device, int rows) {
  return operation_of(step).run({step, inputs, device, rows});
}

Operand rehearse(const Step& step, const std::vector<Operand>& inputs, int rows) {
  const Operation& operation = operation_of(step);
  const Call call{step, inputs, Device::cpu(), rows};
  call.require(operation.inputs < 0 ? inputs.size() <= kMostInputs : std::ssize(inputs) == operation.inputs,
               "it has the wrong number of inputs");
  call.require(std::ranges::all_of(step.sizes, [](double size) { return std::abs(size) <= kMostEntries; }),
               "a size is too large");
  Operand result =
      operation.run != nullptr ? operation.run(call) : Tensor::empty(call.device, supplied_shape(call));
  if (result.is_number) return result;

  const Shape& shape = result.tensor.shape();
  const bool has_rows = shape.rank() > 1 && shape[shape.axis(1)] == rows;
  call.require(static_cast<double>(shape.elements()) <= kMostEntries * (has_rows ? rows : 1),
               "its result is too large");
  return Tensor::empty(call.device, shape, result.tensor.type());
}

}  // namespace acerlab::nn
