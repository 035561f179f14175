// The general tensor ops behind engine/ops.h. Inputs broadcast along axes of size 1, and may have any strides
// unless the op says otherwise. The output's live rows (see view.h) decide which rows are computed.
#pragma once

#include <array>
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

enum class Function : int {
  // unary
  kIdentity,
  kNegate,
  kRelu,
  kTanh,
  kSigmoid,
  kExp,
  kLog,
  kSqrt,
  // binary
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kPower,
  kMinimum,
  kMaximum,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kEqual,
  // ternary
  kWhere,
};

/// out = function(arguments), element by element.
struct Map {
  ACERLAB_OP("map")
  struct Argument {
    In<float> values;  ///< if absent, the scalar `number` is broadcast instead
    float number;
  };
  Function function;
  std::array<Argument, 3> arguments;
  Out<float> out;

  Work work(auto& meter) const {
    const auto& [a, b, c] = arguments;
    return {function == Function::kIdentity ? 0 : meter.elements(out),
            meter.bytes(a.values, b.values, c.values, out)};
  }
};

enum class Reduction : int { kSum, kMax };

struct ReduceCols {
  ACERLAB_OP("reduce_cols")
  Reduction reduction;
  In<float> x;
  Out<float> out;

  Work work(auto& meter) const { return {meter.elements(x), meter.bytes(x, out)}; }
};

/// Reduces the live rows of x to a single row.
struct ReduceRows {
  ACERLAB_OP("reduce_rows")
  Reduction reduction;
  In<float> x;
  Out<float> out;
  In<float> flags;  ///< optional, one per row: rows whose flag is 0 are skipped

  Work work(auto& meter) const { return {meter.elements(x), meter.bytes(x, flags, out)}; }
};

/// Computes the log-softmax of each row. Columns must be contiguous.
struct LogSoftmax {
  ACERLAB_OP("log_softmax")
  static constexpr float kMasked = -1e30F;
  In<float> logits, mask;  ///< the mask is optional
  Out<float> out;

  Work work(auto& meter) const {
    return {kSoftmaxFlops * meter.elements(out), meter.bytes(logits, mask, out)};
  }
};

/// Column indices, given as either `narrow` or `wide` integers.
struct Indices {
  static constexpr int kOutOfRange = -1;
  In<int> narrow;
  In<std::uint64_t> wide;
  int count;  ///< indices per row
  int limit;  ///< valid indices are below this

  ACERLAB_HD int operator()(int channel, int learner, int row, int i) const {
    // A negative index wraps round to a huge one.
    const std::uint64_t index = wide ? wide.row(learner, row, channel)[i * wide.col_stride]
                                     : narrow.row(learner, row, channel)[i * narrow.col_stride];
    return index < static_cast<std::uint64_t>(limit) ? static_cast<int>(index) : kOutOfRange;
  }
};

/// out[i] = x[indices[i]] in each row, or NaN where the index is out of range.
struct GatherCols {
  ACERLAB_OP("gather_cols")
  In<float> x;
  Indices indices;
  Out<float> out;  ///< must have contiguous columns, as must `out` of the next two ops

  Work work(auto& meter) const { return {0, meter.bytes(indices.narrow, indices.wide, out, out)}; }
};

/// The transpose of GatherCols: out[j] sums every x[i] whose index is j. A bad index makes its row NaN.
struct ScatterCols {
  ACERLAB_OP("scatter_cols")
  In<float> x;  ///< if absent, every x[i] is 1
  Indices indices;
  Out<float> out;

  Work work(auto& meter) const { return {0, meter.bytes(indices.narrow, indices.wide, x, out)}; }
};

struct ToDense {
  ACERLAB_OP("to_dense")
  In<Cell> cells;
  In<int> counts;
  Out<float> out;

  Work work(auto& meter) const { return {0, meter.sum(cells, counts) * sizeof(Cell) + meter.bytes(out)}; }
};

}  // namespace acerlab::kernels
