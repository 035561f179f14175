// Implements the copying and elementwise ops of engine/ops.h.
#include <algorithm>
#include <cmath>

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "kernels/general.h"

namespace acerlab {
namespace {

using kernels::Function;

/// Launches an elementwise function of up to three operands, outside the autodiff graph.
Tensor map(const char* op, Function function, std::initializer_list<Operand> operands) {
  constexpr std::array kNames{"the first operand", "the second operand", "the third operand"};
  const auto* first = std::ranges::find(operands, false, &Operand::is_number);
  if (first == operands.end())
    Check(op, Device::cpu()).fail("every operand is a number, and one must be a tensor");
  const Check check(op, first->tensor);

  kernels::Map kernel{function};
  Layout layout = Layout::of(first->tensor);
  for (int i = 0; const Operand& operand : operands) {
    if (!operand.is_number)
      layout = broadcast(check.holds(kNames[i], operand.tensor), layout, Layout::of(operand.tensor));
    kernel.arguments[i++] = {operand.tensor.in(), operand.number};
  }
  Tensor out = layout.empty();
  kernel.out = out.out();
  launch(out.device(), kernel);
  return out;
}

/// Maps the output's gradient to an operand's gradient, before it is summed over the broadcast axes.
using Partial = std::function<Tensor(const Tensor& cotangent)>;

Tensor attach_binary(const Tensor& out, const Operand& a, const Operand& b, Partial by_a, Partial by_b) {
  const std::array layouts{Layout::of(a.tensor), Layout::of(b.tensor)};
  const std::array partials{std::move(by_a), std::move(by_b)};
  return attach({out}, {a.tensor, b.tensor}, [=](const Pullback& pull) {
    std::vector<Tensor> shares(partials.size());
    for (std::size_t i = 0; i < shares.size(); ++i) {
      if (pull.wanted[i]) shares[i] = sum_to(partials[i](pull.cotangents[0]), layouts[i]);
    }
    return shares;
  })[0];
}

Tensor unchanged(const Tensor& g) { return g; }
Tensor negated(const Tensor& g) { return -g; }

/// Attaches the derivative of an output that equals `yes` where the condition holds and `no` elsewhere.
Tensor attach_choice(const Tensor& out, const std::function<Tensor()>& condition, const Operand& yes,
                     const Operand& no) {
  return attach_binary(
      out, yes, no, [=](const Tensor& g) { return where(condition(), g, 0); },
      [=](const Tensor& g) { return where(condition(), 0, g); });
}

}  // namespace

void copy_into(const Tensor& to, const Tensor& from) {
  const Check check("copy_into", to);
  check.holds("the destination", to, to.type()).holds("the source", from, to.type());
  check_repeats(check, Layout::of(from), to.shape());
  to.prepare_write("copy_into");
  launch(to.device(), kernels::Copy{from.untyped(), to.untyped(), static_cast<int>(to.type().size)});
}

void fill(const Tensor& tensor, float value) {
  Check("fill", tensor).holds("the destination", tensor);
  tensor.prepare_write("fill");
  launch(tensor.device(), kernels::Map{Function::kIdentity, {{{{}, value}}}, tensor.out()});
}

Tensor zeros(Device device, const Shape& shape) { return Layout{device, shape, {}}.zeros(); }

Tensor copy(const Tensor& x) {
  Check("copy", x).holds("x", x, x.type());
  const Tensor result = Layout::of(x).empty(x.type());
  copy_into(result, x);
  return attach_unary(result, x, unchanged);
}

Tensor contiguous(const Tensor& x) {
  Check("contiguous", x).holds("x", x, x.type());
  return x.is_contiguous() ? x : copy(x);
}

Tensor operator+(const Operand& a, const Operand& b) {
  return attach_binary(map("add", Function::kAdd, {a, b}), a, b, unchanged, unchanged);
}

Tensor operator-(const Operand& a, const Operand& b) {
  return attach_binary(map("subtract", Function::kSubtract, {a, b}), a, b, unchanged, negated);
}

Tensor operator*(const Operand& a, const Operand& b) {
  return attach_binary(
      map("multiply", Function::kMultiply, {a, b}), a, b, [b](const Tensor& g) { return g * b; },
      [a](const Tensor& g) { return g * a; });
}

Tensor operator/(const Operand& a, const Operand& b) {
  const Tensor y = map("divide", Function::kDivide, {a, b});
  return attach_binary(
      y, a, b, [b](const Tensor& g) { return g / b; }, [b, y](const Tensor& g) { return g * (-y / b); });
}

Tensor operator-(const Tensor& x) { return attach_unary(map("negate", Function::kNegate, {x}), x, negated); }

Tensor minimum(const Operand& a, const Operand& b) {
  return attach_choice(
      map("minimum", Function::kMinimum, {a, b}), [=] { return a <= b; }, a, b);
}

Tensor maximum(const Operand& a, const Operand& b) {
  return attach_choice(
      map("maximum", Function::kMaximum, {a, b}), [=] { return a >= b; }, a, b);
}

Tensor operator<(const Operand& a, const Operand& b) { return map("less", Function::kLess, {a, b}); }
Tensor operator<=(const Operand& a, const Operand& b) {
  return map("at_most", Function::kLessOrEqual, {a, b});
}
Tensor operator>(const Operand& a, const Operand& b) { return map("greater", Function::kGreater, {a, b}); }
Tensor operator>=(const Operand& a, const Operand& b) {
  return map("at_least", Function::kGreaterOrEqual, {a, b});
}
Tensor equal(const Operand& a, const Operand& b) { return map("equal", Function::kEqual, {a, b}); }

Tensor where(const Tensor& condition, const Operand& yes, const Operand& no) {
  return attach_choice(
      map("where", Function::kWhere, {condition, yes, no}),
      [constant = stop_gradient(condition)] { return constant; }, yes, no);
}

Tensor relu(const Tensor& x) {
  const Tensor y = map("relu", Function::kRelu, {x});
  return attach_unary(y, x, [y](const Tensor& g) { return where(y, g, 0); });
}

Tensor tanh(const Tensor& x) {
  const Tensor y = map("tanh", Function::kTanh, {x});
  return attach_unary(y, x, [y](const Tensor& g) { return g * (1 - y * y); });
}

Tensor sigmoid(const Tensor& x) {
  const Tensor y = map("sigmoid", Function::kSigmoid, {x});
  return attach_unary(y, x, [y](const Tensor& g) { return g * (y * (1 - y)); });
}

Tensor exp(const Tensor& x) {
  const Tensor y = map("exp", Function::kExp, {x});
  return attach_unary(y, x, [y](const Tensor& g) { return g * y; });
}

Tensor log(const Tensor& x) {
  return attach_unary(map("log", Function::kLog, {x}), x, [x](const Tensor& g) { return g / x; });
}

Tensor square(const Tensor& x) {
  return attach_unary(map("square", Function::kMultiply, {x, x}), x,
                      [x](const Tensor& g) { return g * (2 * x); });
}

Tensor pow(const Operand& x, const Operand& exponent) {
  // The most common exponents use vectorised kernels, which round exactly as std::pow does.
  if (exponent.is_number && exponent.number == 1) return copy(x.tensor);
  if (exponent.is_number && exponent.number == 2) return square(x.tensor);
  const bool is_root = exponent.is_number && exponent.number == 0.5F;
  const Tensor y = is_root ? map("pow", Function::kSqrt, {x}) : map("pow", Function::kPower, {x, exponent});
  const auto by_x = [=](const Tensor& g) {
    if (exponent.is_number)
      return g * (exponent.number == 0 ? Operand(0) : exponent.number * pow(x, exponent.number - 1));
    return g * where(exponent.tensor, exponent * pow(x, exponent - 1), 0);
  };
  const auto by_exponent = [=](const Tensor& g) {
    if (x.is_number) return g * (x.number == 0 ? Operand(0) : y * std::log(x.number));
    return g * where(x.tensor, y * log(x.tensor), 0);
  };
  return attach_binary(y, x, exponent, by_x, by_exponent);
}

}  // namespace acerlab
