// The copies that no instruction of a Program (program.h) can make. view.h explains live rows.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/view.h"

namespace acerlab::kernels {

/// Copies elements of any type, in the rows that are live in both views. Strides count elements, not bytes.
struct Copy {
  ACERLAB_OP("copy")
  Out<std::byte> from, to;
  int element_bytes;

  ACERLAB_HD int live_rows(int learner) const {
    const int rows = to.live_rows(learner);
    return from.live != nullptr && from.live[learner] < rows ? from.live[learner] : rows;
  }
  ACERLAB_HD std::byte* element(const Out<std::byte>& view, int channel, int learner, int row,
                                int col) const {
    return view.data + element_bytes * (channel * view.channel_stride + learner * view.learner_stride +
                                        row * view.row_stride + col * view.col_stride);
  }

  Work work(auto& meter) const {
    return {0, 2 * element_bytes * meter.elements(from.live != nullptr ? from : to)};
  }
};

/// Expands a sparse matrix. The columns of `out` must be contiguous.
struct ToDense {
  ACERLAB_OP("to_dense")
  In<Cell> cells;
  In<int> counts;
  Out<float> out;

  Work work(auto& meter) const { return {0, meter.sum(cells, counts) * sizeof(Cell) + meter.bytes(out)}; }
};

}  // namespace acerlab::kernels
