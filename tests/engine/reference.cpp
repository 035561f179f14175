#include "tests/engine/reference.h"

#include <algorithm>
#include <cmath>

namespace acerlab::test {
namespace {

void for_each_index(const Shape& shape, const std::function<void(At)>& visit) {
  const int cols = shape[kCols];
  const int rows = shape[kRows];
  const int learners = shape[kLearners];
  for (int i = 0, count = static_cast<int>(shape.elements()); i < count; ++i) {
    visit({{i / cols / rows / learners, i / cols / rows % learners, 0, 0, 0, i / cols % rows, i % cols}});
  }
}

Shape larger(Shape a, const Shape& b) {
  for (const Axis axis : kAxes) a = a.with(axis, std::max(a[axis], b[axis]));
  return a;
}

}  // namespace

Array Array::of(const Shape& shape, const std::vector<int>& live, const std::function<double(At)>& value) {
  Array array{shape, live, {}};
  for_each_index(shape, [&](At at) {
    array.values.push_back(at[kRows] < array.live_rows(at[kLearners]) ? value(at) : NAN);
  });
  return array;
}

double Array::operator()(At at) const {
  int position = 0;
  for (const Axis axis : kAxes) position = position * shape[axis] + (shape[axis] == 1 ? 0 : at[axis]);
  return values.at(position);
}

std::vector<double> Array::living() const {
  std::vector<double> found;
  const double* value = values.data();
  for_each_index(shape, [&](At at) {
    if (at[kRows] < live_rows(at[kLearners])) found.push_back(*value);
    ++value;
  });
  return found;
}

Array each(const Array& x, const std::function<double(double)>& function) {
  return Array::of(x.shape, x.live, [&](At at) { return function(x(at)); });
}

Array each(const Array& a, const Array& b, const std::function<double(double, double)>& function) {
  return Array::of(larger(a.shape, b.shape), a.live.empty() ? b.live : a.live,
                   [&](At at) { return function(a(at), b(at)); });
}

Array reduce(const Array& x, const std::vector<Axis>& axes,
             const std::function<double(const std::vector<double>&)>& summary) {
  const bool rows = axes.front() == kRows;
  const bool cols = axes.back() == kCols;
  Shape shape = x.shape;
  for (const Axis axis : axes) shape = shape.with(axis, 1);
  return Array::of(shape, rows ? std::vector<int>() : x.live, [&](At at) {
    std::vector<double> entries;
    for (int row = at[kRows]; row < (rows ? x.live_rows(at[kLearners]) : at[kRows] + 1); ++row) {
      for (int col = at[kCols]; col < (cols ? x.shape[kCols] : at[kCols] + 1); ++col) {
        entries.push_back(x(at.with(kRows, row).with(kCols, col)));
      }
    }
    return summary(entries);
  });
}

Array product(const Array& a, const Array& b) {
  return Array::of(larger(a.shape.with(kCols, 1), b.shape.with(kRows, 1)), a.live, [&](At at) {
    double total = 0;
    const int depth = b.live.empty() ? b.shape[kRows] : b.live[at[kLearners]];
    for (int i = 0; i < depth; ++i) total += a(at.with(kCols, i)) * b(at.with(kRows, i));
    return total;
  });
}

Array transposed(const Array& x) {
  return Array::of(x.shape.with(kRows, x.shape[kCols]).with(kCols, x.shape[kRows]), {},
                   [&](At at) { return x(at.with(kRows, at[kCols]).with(kCols, at[kRows])); });
}

}  // namespace acerlab::test
