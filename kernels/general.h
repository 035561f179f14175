// The kernels behind engine/ops.h. An input repeats along its axes of size 1, and may have any strides unless
// the op says otherwise. The output decides which rows are live.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "kernels/view.h"

namespace acerlab::kernels {

/// Elements of any type, in the rows that are live in both views. Their strides count elements.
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
  // of one argument
  kIdentity,
  kNegate,
  kRelu,
  kTanh,
  kSigmoid,
  kExp,
  kLog,
  kSqrt,
  // of two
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
  // of three
  kWhere,
};

/// out = function(arguments), element by element.
struct Map {
  ACERLAB_OP("map")
  struct Argument {
    In<float> values;  ///< if absent, `number` stands for every element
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

/// Each row to one number.
struct ReduceCols {
  ACERLAB_OP("reduce_cols")
  Reduction reduction;
  In<float> x;
  Out<float> out;

  Work work(auto& meter) const { return {meter.elements(x), meter.bytes(x, out)}; }
};

/// The live rows of x to one row.
struct ReduceRows {
  ACERLAB_OP("reduce_rows")
  Reduction reduction;
  In<float> x;
  Out<float> out;
  In<float> flags;  ///< optional, with one column: rows where it is 0 are left out

  Work work(auto& meter) const { return {meter.elements(x), meter.bytes(x, flags, out)}; }
};

/// Columns are contiguous.
struct LogSoftmax {
  ACERLAB_OP("log_softmax")
  static constexpr float kMasked = -1e30F;
  In<float> logits, mask;  ///< the mask is optional
  Out<float> out;

  Work work(auto& meter) const {
    return {kSoftmaxFlops * meter.elements(out), meter.bytes(logits, mask, out)};
  }
};

/// Column numbers, in either of two types.
struct Indices {
  static constexpr int kOutOfRange = -1;
  In<int> narrow;
  In<std::uint64_t> wide;
  int count;  ///< in a row
  int limit;  ///< each must be below it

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
  Out<float> out;  ///< with contiguous columns, as in the two ops below

  Work work(auto& meter) const { return {0, meter.bytes(indices.narrow, indices.wide, out, out)}; }
};

/// The transpose of that: out[j] sums the x[i] whose index is j. An index out of range makes its row NaN.
struct ScatterCols {
  ACERLAB_OP("scatter_cols")
  In<float> x;  ///< if absent, ones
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
