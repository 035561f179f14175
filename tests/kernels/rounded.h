// Double-precision arithmetic that also tracks how far float arithmetic may stray from it, so that a
// reference gives each of its results a tolerance of its own.
//
// Every operation adds an error of one float epsilon, relative to its operands, and errors add as independent
// ones do. A sum of n terms then strays by √n·ε·Σ|term| in whatever order it is taken (Higham and Mary 2019).
#pragma once

#include <cfloat>
#include <cmath>
#include <vector>

namespace acerlab::test {

struct Rounded {
  Rounded(double value = 0, double variance = 0) : value(value), variance(variance) {}

  /// Six deviations, and what flushing denormals loses.
  double tolerance() const { return 6 * std::sqrt(variance) + FLT_MIN / FLT_EPSILON; }

  double value, variance;
};

inline double squared(double x) { return x * x; }
inline double rounding_of(double size) { return squared(FLT_EPSILON * size); }

inline Rounded operator-(Rounded x) { return {-x.value, x.variance}; }
inline Rounded operator+(Rounded a, Rounded b) {
  return {a.value + b.value, a.variance + b.variance + rounding_of(std::abs(a.value) + std::abs(b.value))};
}
inline Rounded operator-(Rounded a, Rounded b) { return a + -b; }
inline Rounded operator*(Rounded a, Rounded b) {
  const double product = a.value * b.value;
  return {product, a.variance * squared(b.value) + b.variance * squared(a.value) + a.variance * b.variance +
                       rounding_of(product)};
}

/// f(x), given f' there.
inline Rounded through(Rounded x, double value, double slope) {
  return {value, x.variance * squared(slope) + rounding_of(value)};
}
inline Rounded operator/(Rounded a, Rounded b) { return a * through(b, 1 / b.value, 1 / squared(b.value)); }
inline Rounded exp(Rounded x) { return through(x, std::exp(x.value), std::exp(x.value)); }
inline Rounded log(Rounded x) { return through(x, std::log(x.value), 1 / x.value); }
inline Rounded sqrt(Rounded x) { return through(x, std::sqrt(x.value), 0.5 / std::sqrt(x.value)); }

/// Whether floats could put x on either side of zero.
inline bool is_near_zero(Rounded x) { return std::abs(x.value) <= x.tolerance(); }
inline Rounded relu(Rounded x) {
  return {std::fmax(x.value, 0), x.value > 0 || is_near_zero(x) ? x.variance : 0};
}
inline Rounded relu_slope(Rounded x) { return {x.value > 0 ? 1.0 : 0.0, is_near_zero(x) ? 1.0 : 0.0}; }
inline Rounded at_most(double limit, Rounded x) {
  return x.value <= limit ? x : Rounded(limit, is_near_zero(x - limit) ? x.variance : 0);
}

/// A sum, in any order.
class Sum {
 public:
  void operator+=(Rounded term) {
    total_ = {total_.value + term.value, total_.variance + term.variance};
    size_ += std::abs(term.value);
    terms_ += static_cast<double>(term.value != 0);
  }
  operator Rounded() const { return {total_.value, total_.variance + terms_ * rounding_of(size_)}; }

 private:
  Rounded total_;
  double size_ = 0, terms_ = 0;
};

using Row = std::vector<Rounded>;
using Rows = std::vector<Row>;

}  // namespace acerlab::test
