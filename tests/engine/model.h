// A float64 model of tensors of any rank. Each entry carries its derivatives along two directions.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "engine/shape.h"

namespace acerlab::test {

/// A hyper-dual number: a value, its derivatives along u and along v, and its second derivative along both.
struct Dual {
  /// Applies a function, given its value and its first two derivatives here.
  Dual through(double f, double slope, double bend) const {
    return {f, slope * u, slope * v, slope * uv + bend * u * v};
  }

  double value = 0, u = 0, v = 0, uv = 0;
};

inline Dual operator+(Dual a, Dual b) { return {a.value + b.value, a.u + b.u, a.v + b.v, a.uv + b.uv}; }
inline Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.u * b.value + a.value * b.u, a.v * b.value + a.value * b.v,
          a.uv * b.value + a.u * b.v + a.v * b.u + a.value * b.uv};
}

using Index = std::array<int, kAxes.size()>;

inline Index moved(Index at, Axis axis, int to) {
  at[axis] = to;
  return at;
}

struct Model {
  static Model of(const Shape& shape, std::optional<Axis> ragged,
                  const std::function<Dual(const Index&)>& entry) {
    Model model{shape, ragged, {}};
    model.for_each([&](const Index& at) { model.entries.push_back(entry(at)); });
    return model;
  }

  /// Visits every index in row-major order.
  void for_each(const std::function<void(const Index&)>& visit) const {
    Index at{};
    for (std::int64_t left = shape.elements(); left > 0; --left) {
      visit(at);
      for (int axis = kCols; axis >= 0 && ++at[axis] == shape[kAxes[axis]]; --axis) at[axis] = 0;
    }
  }

  /// Repeats the axes of size 1.
  const Dual& operator()(const Index& at) const {
    int position = 0;
    for (const Axis axis : kAxes) position = position * shape[axis] + (shape[axis] == 1 ? 0 : at[axis]);
    return entries[position];
  }

  Shape shape;
  std::optional<Axis> ragged;
  std::vector<Dual> entries;
};

}  // namespace acerlab::test
