// The primitives from which the general ops are composed, and the op that interprets a list of them.
// view.h explains channels, learners and live rows.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <span>

#include "kernels/divisor.h"
#include "kernels/random.h"
#include "kernels/view.h"

namespace acerlab::kernels {

/// What an instruction computes from its inputs a, b and c.
enum class Function : int {
  // These are elementwise, with one input.
  kIdentity,
  kNegate,
  kRelu,
  kTanh,
  kSigmoid,
  kExp,
  kLog,
  kSqrt,
  kAbs,
  // These are elementwise, with two inputs.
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
  kWhere,  ///< b where a is not 0, and otherwise c
  // These run along an axis, called the depth.
  kSum,      ///< sums a, and skips the entries where b is 0
  kMax,      ///< the same for the maximum
  kScan,     ///< out[i] = a[i]·out[i − 1] + b[i], from 0
  kProduct,  ///< sums a·b, which multiplies two small matrices
  kGather,   ///< a[b], or NaN if b is out of range
  kScatter,  ///< out[b[i]] += a[i], with c as the zeroed workspace of a compensated sum
  // These are elementwise again, and have no vector form.
  kRemainder,
  kToFloat,
  kToInteger,
  kPosition,  ///< the offset at which a would be read
  kUniform,   ///< the random number of seed a, counter b, and the position of c
  kNormal,
};

ACERLAB_HD constexpr bool is_elementwise_on_vectors(Function function) {
  return function <= Function::kWhere;
}
ACERLAB_HD constexpr bool is_reduction(Function function) {
  return function == Function::kSum || function == Function::kMax;
}
ACERLAB_HD constexpr bool has_depth(Function function) {
  return function >= Function::kSum && function <= Function::kScatter;
}

/// Consecutive rows of one learner, and the memory for values that live only while they are computed.
struct Tile {
  int learner, first, rows;
  float* scratch;
};

/// One primitive applied to strided arrays. A "row" is one index of the axis along which the work is tiled.
struct Instruction {
  static constexpr int kOperands = 4, kAxes = 5;

  /// Offsets and strides count 32-bit words, whatever the element type. A stride of 0 broadcasts.
  struct Operand {
    float* data = nullptr;  ///< null for an array in the tile's scratch, and for a constant
    bool is_scratch = false;
    bool is_wide = false;  ///< whether the elements are 64-bit integers
    float constant = 0;    ///< holds the bits of an integer constant too
    std::int64_t offset = 0, channel_stride = 0, learner_stride = 0, row_stride = 0, depth_stride = 0;
    std::array<std::int64_t, kAxes> strides{};
  };

  /// The address of one element of each operand.
  struct Place {
    ACERLAB_HD float& at(int operand, std::int64_t step = 0) const {
      return base[operand][offset[operand] + step];
    }

    std::array<float*, kOperands> base;
    std::array<std::int64_t, kOperands> offset;
  };

  ACERLAB_HD int live_rows(int learner) const {
    return live != nullptr && !is_depth_ragged ? live[learner] : rows;
  }
  ACERLAB_HD int live_depth(int learner) const { return is_depth_ragged ? live[learner] : depth; }
  /// Returns the number of outputs in one row of one channel, or of lines of them for a scan or a scatter.
  ACERLAB_HD int entries_in_row() const {
    int entries = 1;
    for (int axis = 0; axis < rank; ++axis) entries *= sizes[axis];
    return entries;
  }

  /// Sets one operand's part of `place` to the tile's first element.
  ACERLAB_HD void start(const Tile& tile, int channel, int i, Place& place) const {
    const Operand& operand = operands[i];
    place.base[i] = operand.data != nullptr ? operand.data
                    : operand.is_scratch    ? tile.scratch
                                            : const_cast<float*>(&operand.constant);
    place.offset[i] = operand.offset + channel * operand.channel_stride +
                      tile.learner * operand.learner_stride + tile.first * operand.row_stride;
  }
  ACERLAB_HD Place start(const Tile& tile, int channel) const {
    Place place{};
    for (int i = 0; i < kOperands; ++i) start(tile, channel, i, place);
    return place;
  }
  ACERLAB_HD void advance(Place& place, int axis, int steps) const {
    for (int i = 0; i < kOperands; ++i) place.offset[i] += steps * operands[i].strides[axis];
  }

  Function function;
  bool on_integers = false;  ///< whether the values are i32
  int channels = 1, learners = 1, rows = 1;
  /// Axis 0 runs through the rows, and has `sizes[0]` entries in each. The last axis is the innermost.
  int rank = 1;
  std::array<int, kAxes> sizes{};
  std::array<Divisor, kAxes> by_size{};
  int depth = 1;
  int argument = 0;           ///< the limit of a gather's or scatter's indices, or a random draw's stream
  const int* live = nullptr;  ///< optional: each learner's count of rows, or of entries along the depth
  bool is_depth_ragged = false;
  std::array<Operand, kOperands> operands;  ///< the output, and then the inputs a, b and c
};

/// Runs instructions in one launch.
struct Program {
  ACERLAB_OP("program")
  std::span<const Instruction> instructions;
  const Instruction* on_device = nullptr;  ///< a GPU's copy of them, which a single instruction does without
  /// If this is not 0, the instructions share their learners and rows, and all of them run on one tile of
  /// this many rows before the next. Otherwise they are independent of each other.
  int tile_rows = 0;
  int scratch_floats = 0;
  float* scratch = nullptr;  ///< only the CPU needs it, since a GPU uses shared memory
};

}  // namespace acerlab::kernels
