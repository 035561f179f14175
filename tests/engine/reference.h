// Tensors in double precision on the host, and the general ops as plain loops over them.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "engine/shape.h"

namespace acerlab::test {

/// An index along each axis.
struct At {
  std::array<int, kAxes.size()> index{};

  int operator[](Axis axis) const { return index[axis]; }
  At with(Axis axis, int i) const {
    At moved = *this;
    moved.index[axis] = i;
    return moved;
  }
};

struct Array {
  /// Holds `value(at)` in the live rows, and NaN in the others.
  static Array of(const Shape& shape, const std::vector<int>& live, const std::function<double(At)>& value);

  /// Repeats the axes of size 1.
  double operator()(At at) const;
  int live_rows(int learner) const { return live.empty() ? shape[kRows] : live[learner]; }
  /// The values in the live rows.
  std::vector<double> living() const;

  Shape shape;
  std::vector<int> live;  ///< one count a learner, or none
  std::vector<double> values;
};

Array each(const Array& x, const std::function<double(double)>& function);
Array each(const Array& a, const Array& b, const std::function<double(double, double)>& function);

/// `summary` is given the live entries along the axes, kRows, kCols or both.
Array reduce(const Array& x, const std::vector<Axis>& axes,
             const std::function<double(const std::vector<double>&)>& summary);

Array product(const Array& a, const Array& b);
Array transposed(const Array& x);

}  // namespace acerlab::test
