// Implements the copying and elementwise ops of engine/ops.h.
#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "engine/primitives.h"
#include "engine/recording.h"
#include "engine/tracer.h"
#include "kernels/copy.h"

namespace acerlab {
namespace {

bool is_integer(const Operand& x) { return x.is_number ? x.is_whole : x.tensor.holds_integers(); }
bool holds_words(const Tensor& x) { return x.holds_integers() || x.type() == DType::of<float>(); }

/// What an elementwise op does if its operands are all integers.
enum class Integers { kConvert, kKeep, kCompare };

/// Computes repeated entries only once, and returns a view that repeats them. The gradient of a sum has many.
Tensor map_distinct(Function function, std::vector<Operand> operands, const Layout& layout, DType type) {
  Layout distinct = layout;
  for (const Axis axis : kInnerAxes) {
    if (std::ranges::any_of(operands,
                            [axis](const Operand& x) { return x.tensor.region().stride(axis) != 0; }))
      continue;
    distinct = distinct.with(axis, 1);
  }
  for (Operand& x : operands) {
    Shape shape = x.tensor.shape();
    for (const Axis axis : kInnerAxes) shape = shape.with(axis, std::min(shape[axis], distinct.shape[axis]));
    if (!x.is_number) x.tensor = x.tensor.strided(shape, x.tensor.strides());
  }
  const Tensor out = compute(function, operands, distinct.empty(type));
  Strides strides{};
  for (const Axis axis : kAxes) strides[axis] = out.region().stride(axis);
  return out.strided(layout.shape, strides).with_live(layout.live);
}

/// Launches an elementwise function outside the autodiff graph. Only `where` has a condition.
Tensor map(const char* op, Function function, Integers integers, std::vector<Operand> operands,
           const Tensor& condition = {}) {
  const auto first = std::ranges::find(operands, false, &Operand::is_number);
  if (!condition && first == operands.end())
    Check(op, Device::cpu()).fail("every operand is a number, and one must be a tensor");
  Layout layout = Layout::of(condition ? condition : first->tensor);
  const Check check(op, layout.device);
  // Two numbers that a condition chooses between give f32, as a mask's factors should.
  const bool on_integers =
      integers != Integers::kConvert && first != operands.end() && std::ranges::all_of(operands, is_integer);
  for (Operand& operand : operands) {
    if (operand.is_number) {
      operand.is_whole = on_integers;
      if (on_integers && (operand.number < INT_MIN || operand.number > INT_MAX))
        check.fail(fmt::format("{} does not fit in the i32 of the other operand", operand.number));
      continue;
    }
    if (!on_integers && operand.tensor.holds_integers()) operand.tensor = to_float(operand.tensor);
    check.holds(&operand == operands.data() ? "the first operand" : "the second operand", operand.tensor,
                on_integers ? DType::of<int>() : DType::of<float>());
    layout = broadcast(check, layout, Layout::of(operand.tensor));
  }
  if (condition) operands.insert(operands.begin(), condition);
  const DType type = on_integers && integers == Integers::kKeep ? DType::of<int>() : DType::of<float>();
  return DerivativeScope::current().is_general ? map_distinct(function, operands, layout, type)
                                               : compute(function, operands, layout.empty(type));
}

/// Maps the output's gradient to an operand's, before it is summed over the broadcast axes.
using Partial = std::function<Tensor(const Pullback&)>;

Tensor attach_binary(const char* op, const Tensor& out, const Operand& a, const Operand& b, Partial by_a,
                     Partial by_b) {
  const std::array layouts{Layout::of(a.tensor), Layout::of(b.tensor)};
  const std::array partials{std::move(by_a), std::move(by_b)};
  return attach_general(op, out, {a.tensor, b.tensor},
                        [=](const Pullback& pull, int i) { return sum_to(partials[i](pull), layouts[i]); });
}

Tensor unchanged(const Pullback& pull) { return pull.cotangent(); }

/// Attaches the derivative of an output that equals `yes` where the condition holds and `no` elsewhere.
Tensor attach_choice(const char* op, const Tensor& out, const std::function<Tensor()>& condition,
                     const Operand& yes, const Operand& no) {
  return attach_binary(
      op, out, yes, no, [=](const Pullback& pull) { return where(condition(), pull.cotangent(), 0); },
      [=](const Pullback& pull) { return where(condition(), 0, pull.cotangent()); });
}

/// Applies a function whose derivative needs only the output's gradient and the output.
Tensor by_output(const char* op, Function function, const Tensor& x,
                 Tensor (*derivative)(const Tensor& g, const Tensor& y)) {
  ACERLAB_TRACE(op, {x});
  const Tensor y = map(op, function, Integers::kConvert, {x});
  return attach_general(
      op, y, {x}, [=](const Pullback& pull, int) { return derivative(pull.cotangent(), pull.linked(y)); });
}

Tensor attach_by_input(const char* op, const Tensor& y, const Tensor& x,
                       Tensor (*derivative)(const Tensor& g, const Tensor& x)) {
  return attach_general(op, y, {x},
                        [=](const Pullback& pull, int) { return derivative(pull.cotangent(), x); });
}

Tensor compare(const char* op, Function function, const Operand& a, const Operand& b) {
  ACERLAB_TRACE(op, {a, b});
  return map(op, function, Integers::kCompare, {a, b});
}

Tensor divide_integers(const char* op, Function function, const Operand& a, const Operand& b) {
  ACERLAB_TRACE(op, {a, b});
  if (!is_integer(a) || !is_integer(b))
    Check(op, Device::cpu()).fail("it takes i32 tensors and whole numbers, not f32");
  return map(op, function, Integers::kKeep, {a, b});
}

}  // namespace

void copy_into(const Tensor& to, const Tensor& from) {
  const Check check("copy_into", to);
  check.holds("the destination", to, to.type()).holds("the source", from, to.type());
  check_repeats(check, Layout::of(from), to.shape());
  to.prepare_write("copy_into");
  if (holds_words(to) && (!to.live() || !from.live() || are_the_same_counts(to.live(), from.live())))
    return run_primitive(Function::kIdentity, {from}, to, to.live() ? to.live() : from.live());
  launch(to.device(), kernels::Copy{from.untyped(), to.untyped(), static_cast<int>(to.type().size)});
}

void fill(const Tensor& tensor, float value) {
  Check("fill", tensor).holds("the destination", tensor);
  tensor.prepare_write("fill");
  compute(Function::kIdentity, {value}, tensor);
}

Tensor zeros(Device device, const Shape& shape) { return Layout{device, shape, {}}.zeros(); }

Tensor copy(const Tensor& x) {
  if (Tracer::current() != nullptr) return x;  // a module cannot write, so it needs no copies
  Check("copy", x).holds("x", x, x.type());
  const Tensor result = Layout::of(x).empty(x.type());
  copy_into(result, x);
  return attach_general("copy", result, {x}, [](const Pullback& pull, int) { return pull.cotangent(); });
}

Tensor contiguous(const Tensor& x) {
  Check("contiguous", x).holds("x", x, x.type());
  return x.is_contiguous() ? x : copy(x);
}

Tensor arange(Device device, int count) {
  ACERLAB_TRACE("arange", {}, {count});
  if (count < 1) Check("arange", device).fail(fmt::format("the count must be at least 1, not {}", count));
  return compute(Function::kPosition, {}, Tensor::empty<int>(device, {count}));
}

Tensor to_float(const Tensor& x) {
  ACERLAB_TRACE("to_float", {x});
  if (x.holds_integers() || x.type() == DType::of<std::uint64_t>())
    return compute(Function::kToFloat, {x}, Layout::of(x).empty());
  Check("to_float", x).holds("x", x);
  return x;
}

Tensor to_integer(const Tensor& x) {
  ACERLAB_TRACE("to_integer", {x});
  if (x.holds_integers()) return x;
  Check("to_integer", x).holds("x", x);
  return compute(Function::kToInteger, {x}, Layout::of(x).empty(DType::of<int>()));
}

Tensor operator+(const Operand& a, const Operand& b) {
  ACERLAB_TRACE("add", {a, b});
  return attach_binary("add", map("add", Function::kAdd, Integers::kKeep, {a, b}), a, b, unchanged,
                       unchanged);
}

// The derivatives of a difference and a quotient sum first, which leaves less to do if b was broadcast.
Tensor operator-(const Operand& a, const Operand& b) {
  ACERLAB_TRACE("subtract", {a, b});
  return attach_binary(
      "subtract", map("subtract", Function::kSubtract, Integers::kKeep, {a, b}), a, b, unchanged,
      [of_b = Layout::of(b.tensor)](const Pullback& pull) { return -sum_to(pull.cotangent(), of_b); });
}

Tensor operator*(const Operand& a, const Operand& b) {
  ACERLAB_TRACE("multiply", {a, b});
  return attach_binary(
      "multiply", map("multiply", Function::kMultiply, Integers::kKeep, {a, b}), a, b,
      [b](const Pullback& pull) { return pull.cotangent() * b; },
      [a](const Pullback& pull) { return pull.cotangent() * a; });
}

Tensor operator/(const Operand& a, const Operand& b) {
  ACERLAB_TRACE("divide", {a, b});
  const Tensor y = map("divide", Function::kDivide, Integers::kConvert, {a, b});
  return attach_binary(
      "divide", y, a, b,
      [b](const Pullback& pull) {
        const Tensor& g = pull.cotangent();
        // Division is slow, so a divisor that is broadcast is inverted first.
        return !b.is_number && b.tensor.shape().elements() < g.shape().elements() / g.channels()
                   ? g * (1 / b.tensor)
                   : g / b;
      },
      [b, y](const Pullback& pull) {
        return -sum_to(pull.cotangent() * pull.linked(y), Layout::of(b.tensor)) / b;
      });
}

Tensor floor_divide(const Operand& a, const Operand& b) {
  return divide_integers("floor_divide", Function::kDivide, a, b);
}
Tensor remainder(const Operand& a, const Operand& b) {
  return divide_integers("remainder", Function::kRemainder, a, b);
}

Tensor operator-(const Tensor& x) {
  ACERLAB_TRACE("negate", {x});
  if (x.holds_integers()) return 0 - x;
  return attach_general("negate", map("negate", Function::kNegate, Integers::kConvert, {x}), {x},
                        [](const Pullback& pull, int) { return -pull.cotangent(); });
}

Tensor abs(const Tensor& x) {
  ACERLAB_TRACE("abs", {x});
  if (x.holds_integers()) return maximum(x, -x);
  return attach_by_input(
      "abs", map("abs", Function::kAbs, Integers::kConvert, {x}), x,
      [](const Tensor& g, const Tensor& input) { return g * ((input > 0) - (input < 0)); });
}

Tensor minimum(const Operand& a, const Operand& b) {
  ACERLAB_TRACE("minimum", {a, b});
  return attach_choice(
      "minimum", map("minimum", Function::kMinimum, Integers::kKeep, {a, b}), [=] { return a <= b; }, a, b);
}

Tensor maximum(const Operand& a, const Operand& b) {
  ACERLAB_TRACE("maximum", {a, b});
  return attach_choice(
      "maximum", map("maximum", Function::kMaximum, Integers::kKeep, {a, b}), [=] { return a >= b; }, a, b);
}

Tensor operator<(const Operand& a, const Operand& b) { return compare("less", Function::kLess, a, b); }
Tensor operator<=(const Operand& a, const Operand& b) {
  return compare("at_most", Function::kLessOrEqual, a, b);
}
Tensor operator>(const Operand& a, const Operand& b) {
  ACERLAB_TRACE("less", {b, a});
  return compare("greater", Function::kGreater, a, b);
}
Tensor operator>=(const Operand& a, const Operand& b) {
  ACERLAB_TRACE("at_most", {b, a});
  return compare("at_least", Function::kGreaterOrEqual, a, b);
}
Tensor equal(const Operand& a, const Operand& b) { return compare("equal", Function::kEqual, a, b); }

Tensor where(const Tensor& condition, const Operand& yes, const Operand& no) {
  ACERLAB_TRACE("where", {condition, yes, no});
  Check("where", condition)
      .holds("the condition", condition, condition.holds_integers() ? DType::of<int>() : DType::of<float>());
  const Tensor flags = stop_gradient(to_float(condition));
  return attach_choice(
      "where", map("where", Function::kWhere, Integers::kKeep, {yes, no}, flags),
      [flags] { return Tensor(flags); }, yes, no);
}

Tensor relu(const Tensor& x) {
  return by_output("relu", Function::kRelu, x,
                   [](const Tensor& g, const Tensor& y) { return where(y, g, 0); });
}

Tensor tanh(const Tensor& x) {
  return by_output("tanh", Function::kTanh, x,
                   [](const Tensor& g, const Tensor& y) { return g * (1 - y * y); });
}

Tensor sigmoid(const Tensor& x) {
  return by_output("sigmoid", Function::kSigmoid, x,
                   [](const Tensor& g, const Tensor& y) { return g * (y * (1 - y)); });
}

Tensor exp(const Tensor& x) {
  return by_output("exp", Function::kExp, x, [](const Tensor& g, const Tensor& y) { return g * y; });
}

Tensor sqrt(const Tensor& x) {
  return by_output("sqrt", Function::kSqrt, x,
                   [](const Tensor& g, const Tensor& y) { return g * (0.5 / y); });
}

Tensor log(const Tensor& x) {
  ACERLAB_TRACE("log", {x});
  return attach_by_input("log", map("log", Function::kLog, Integers::kConvert, {x}), x,
                         [](const Tensor& g, const Tensor& input) { return g / input; });
}

Tensor square(const Tensor& x) {
  ACERLAB_TRACE("square", {x});
  return attach_by_input("square", map("square", Function::kMultiply, Integers::kConvert, {x, x}), x,
                         [](const Tensor& g, const Tensor& input) { return (2 * g) * input; });
}

Tensor pow(const Operand& x, const Operand& exponent) {
  ACERLAB_TRACE("pow", {x, exponent});
  // The CPU has no vectorised pow, so the most common exponents are composed of other ops.
  if (exponent.is_number && !x.is_number) {
    if (exponent.number == 1) return copy(to_float(x.tensor));
    if (exponent.number == 2) return square(x.tensor);
    if (exponent.number == 3) return square(x.tensor) * x;
    if (exponent.number == -1) return 1 / x.tensor;
    if (exponent.number == 0.5) return sqrt(x.tensor);
    if (exponent.number == -0.5) return 1 / sqrt(x.tensor);
  }
  const Tensor y = map("pow", Function::kPower, Integers::kConvert, {x, exponent});
  const auto by_x = [=](const Pullback& pull) {
    const Tensor& g = pull.cotangent();
    if (exponent.is_number)
      return g * (exponent.number == 0 ? Operand(0) : exponent.number * pow(x, exponent.number - 1));
    // 0 to the power of −1 would make the product NaN.
    const Tensor is_zero = equal(x, 0) * equal(exponent, 0);
    return g * (exponent * pow(x, where(is_zero, 1, exponent - 1.0)));
  };
  const auto by_exponent = [=](const Pullback& pull) {
    const Tensor& g = pull.cotangent();
    if (x.is_number) return g * (x.number == 0 ? Operand(0) : pull.linked(y) * std::log(x.number));
    return g * where(x.tensor, pull.linked(y) * log(where(x.tensor, x, 1)), 0);
  };
  return attach_binary("pow", y, x, exponent, by_x, by_exponent);
}

}  // namespace acerlab
