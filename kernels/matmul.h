// The general batched matrix product. view.h explains channels, learners and live rows.
#pragma once

#include <array>
#include <span>

#include "kernels/product.h"
#include "kernels/view.h"

namespace acerlab::kernels {

/// out = a·b + addend, optionally rectified, for each index of the batch axes. The columns of `out` and
/// `addend` must be contiguous.
struct BatchedProduct {
  /// The batch axes are the channels, the learners and three more. These two numbers stand for the others.
  static constexpr int kBatchAxes = 5, kRowAxis = 5, kDepthAxis = 6;

  struct Operand {
    Matrix<float> first;
    std::array<std::int64_t, kBatchAxes> strides{};
  };

  /// Returns the number of products for each learner.
  ACERLAB_HD int batch_size() const { return batches[0] * batches[2] * batches[3] * batches[4]; }

  /// Returns one product of the batch, which has no rows if it is not live.
  ACERLAB_HD Product at(int learner, int index) const {
    const int count = live != nullptr ? live[learner] * entries_per_count : 0;
    Product product{ragged == kRowAxis ? count : rows,
                    cols,
                    ragged == kDepthAxis ? count : depth,
                    a.first.read(),
                    b.first.read(),
                    out.first};
    product.addend = addend.first.read();
    product.relu = relu;
    for (int axis = kBatchAxes - 1; axis >= 0; --axis) {
      const int i = axis == 1 ? learner : batches[axis] > 1 ? index % batches[axis] : 0;
      if (axis != 1 && batches[axis] > 1) index /= batches[axis];
      if (axis == ragged && i >= count) product.rows = 0;
      product.a.data += i * a.strides[axis];
      product.b.data += i * b.strides[axis];
      product.out.data += i * out.strides[axis];
      product.addend.data += i * addend.strides[axis];
    }
    return product;
  }

  std::array<int, kBatchAxes> batches;
  int rows, cols, depth;
  Operand a, b, addend, out;
  bool relu = false;

  const int* live = nullptr;  ///< optional: each learner's live count along the axis `ragged`
  int ragged = -1;
  int entries_per_count = 1;  ///< more than 1 if other axes have been merged into the ragged one

  /// Only the CPU takes a sparse matrix in place of `a`, or in place of its transpose.
  In<Cell> cells;
  In<int> counts;
  Out<Cell> transposed_cells;  ///< for the transpose: a workspace of [rows, over `depth`]
};

/// Computes products that are independent of each other in one launch.
struct Matmul {
  ACERLAB_OP("matmul")
  std::span<const BatchedProduct> products;
  const BatchedProduct* on_device = nullptr;  ///< a GPU's copy of them, which a single product does without
  /// Hands a single product to cuBLAS. Then only channels and learners are batched, one stride of each matrix
  /// must be 1, and there is no addend or ReLU. It reads dead rows too, so those of the depth must be zero.
  bool uses_blas = false;

  void on_blas(Stream stream) const;
};

}  // namespace acerlab::kernels
