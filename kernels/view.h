// The non-owning views through which kernels access tensors.
#pragma once

#include <cstdint>

#include "kernels/op.h"

namespace acerlab::kernels {

/// A strided [channels, learners, rows, cols] array. Learners are independent agents, such as seeds, that
/// train side by side. Channels carry several gradients, or networks, through one pass. An axis of size 1 has
/// stride 0, so it broadcasts. An absent optional argument has null `data`.
template <class T>
struct View {
  T* data = nullptr;
  int channels = 0, learners = 0, rows = 0, cols = 0;
  std::int64_t channel_stride = 0, learner_stride = 0, row_stride = 0, col_stride = 0;
  /// Each learner's count of live (in-use) rows, or null if all are live. Later rows hold garbage.
  const int* live = nullptr;

  ACERLAB_HD explicit operator bool() const { return data != nullptr; }
  ACERLAB_HD int live_rows(int learner) const { return live != nullptr ? live[learner] : rows; }
  /// Returns whether every row is aligned to 16 bytes, as a GPU's widest loads require.
  bool rows_are_aligned() const {
    return (reinterpret_cast<std::uintptr_t>(data) |
            (channel_stride | learner_stride | row_stride) * sizeof(T)) %
               16 ==
           0;
  }

  ACERLAB_HD T* row(int learner, int row, int channel = 0) const {
    return data + channel * channel_stride + learner * learner_stride + row * row_stride;
  }
  /// Returns the element of a one-column view or, without `row`, a per-learner scalar.
  ACERLAB_HD T& operator()(int learner, int row = 0) const { return *this->row(learner, row); }
};

template <class T>
using In = View<const T>;
template <class T>
using Out = View<T>;

/// Returns a view in which every row of every learner aliases `data`. It lets a kernel work on a row that
/// belongs to no tensor, such as one in a GPU's shared memory.
template <class T>
ACERLAB_HD View<T> one_row(T* data, int cols = 1) {
  return {.data = data, .channels = 1, .rows = INT32_MAX, .cols = cols};
}

/// A non-zero entry of a sparse row.
struct alignas(8) Cell {
  static constexpr const char* kTypeName = "cell";
  int index;
  float value;
};

}  // namespace acerlab::kernels
