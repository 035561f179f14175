// The plain views through which kernels see memory.
#pragma once

#include <cstdint>

#include "kernels/op.h"

namespace acerlab::kernels {

/// A strided [channels, learners, rows, cols] array. Channels hold the cotangents of one backward sweep.
/// An axis of size 1 has stride 0, so it broadcasts. An absent optional argument has no data.
template <class T>
struct View {
  T* data = nullptr;
  int channels = 0, learners = 0, rows = 0, cols = 0;
  std::int64_t channel_stride = 0, learner_stride = 0, row_stride = 0, col_stride = 0;
  /// [learners], or null when all rows are live. Rows past it hold anything, and must reach no result.
  const int* live = nullptr;

  ACERLAB_HD explicit operator bool() const { return data != nullptr; }
  ACERLAB_HD int live_rows(int learner) const { return live != nullptr ? live[learner] : rows; }
  /// Whether every row starts on 16 bytes, as a GPU's widest loads need.
  bool rows_are_aligned() const {
    return (reinterpret_cast<std::uintptr_t>(data) |
            (channel_stride | learner_stride | row_stride) * sizeof(T)) %
               16 ==
           0;
  }

  ACERLAB_HD T* row(int learner, int row, int channel = 0) const {
    return data + channel * channel_stride + learner * learner_stride + row * row_stride;
  }
  /// The element of a view with one column; with no `row`, a learner's scalar.
  ACERLAB_HD T& operator()(int learner, int row = 0) const { return *this->row(learner, row); }
};

template <class T>
using In = View<const T>;
template <class T>
using Out = View<T>;

/// A view in which every row of every learner is the row at `data`. It lets a row kernel work on a row that
/// belongs to no tensor, such as one in a GPU's shared memory.
template <class T>
ACERLAB_HD View<T> one_row(T* data, int cols = 1) {
  return {.data = data, .channels = 1, .rows = INT32_MAX, .cols = cols};
}

/// An entry of a sparse row.
struct alignas(8) Cell {
  static constexpr const char* kTypeName = "cell";
  int index;
  float value;
};

}  // namespace acerlab::kernels
