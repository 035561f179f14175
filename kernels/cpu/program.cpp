// Interprets a Program. Each instruction runs over a whole tile before the next is decoded, so decoding costs
// little, and the tile's intermediate values stay in the nearest cache.
#include "kernels/program.h"

#include <algorithm>
#include <utility>

#include "kernels/cpu/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/program.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/softmax-inl.h"

#include "kernels/rows/program-inl.h"

ACERLAB_LANES_BEGIN

/// The innermost axis of an instruction, along which SIMD vectors run, and one more as its rows.
struct Plane {
  const Instruction& op;
  int rows, cols, depth;
  std::array<std::int64_t, Instruction::kOperands> row_strides, col_strides;

  HWY_INLINE float* row(const Place& place, int operand, int row) const {
    return &place.at(operand, row * row_strides[operand]);
  }
};
using PlaneKernel = void (*)(const Plane&, const Place&);

/// Loads elements that are `stride` apart. Lanes past the end of the row hold unspecified values.
HWY_INLINE Floats load(const Chunk& at, const float* row, std::int64_t stride) {
  if (stride == 1) return at.load(row);
  if (stride == 0) return *row;
  return at.gather([=](int i) { return row[i * stride]; });
}

HWY_INLINE void store(const Chunk& at, float* row, std::int64_t stride, Floats values) {
  if (stride == 1) return at.store(row, values);
  at.scatter(values, [=](int i, float value) { row[i * stride] = value; });
}

constexpr int inputs_of(Function function) {
  return function < Function::kAdd ? 1 : function < Function::kWhere ? 2 : 3;
}

/// Maps contiguous rows. Input i is contiguous too if bit i of kVectors is set, and otherwise constant in a
/// row.
template <Function kFunction, int kVectors>
void map_rows(const Plane& plane, const Place& place) {
  const int rows = plane.rows, cols = plane.cols;
  const auto [out_step, a_step, b_step, c_step] = plane.row_strides;
  float* out = &place.at(0);
  const float *a = &place.at(1), *b = &place.at(2), *c = &place.at(3);
  // A store that straddles two cache lines is slow, so a wide row starts with a partial vector.
  const bool is_worth_aligning = cols >= 8 * kLanes && out_step % kLanes == 0;
  const int begin = is_worth_aligning
                        ? static_cast<int>(-reinterpret_cast<std::uintptr_t>(out) / sizeof(float) % kLanes)
                        : 0;
  const int end = cols - (cols - begin) % kLanes;
  const Chunk head(0, begin), tail(end, cols);
  for (int row = 0; row < rows; ++row, out += out_step, a += a_step, b += b_step, c += c_step) {
    const Floats first_a = *a, first_b = *b, first_c = *c;
    const auto result = [&](auto read) HWY_ATTR {
      return evaluate(kFunction, (kVectors & 1) != 0 ? read(a) : first_a,
                      (kVectors & 2) != 0 ? read(b) : first_b, (kVectors & 4) != 0 ? read(c) : first_c);
    };
    const auto map_part = [&](const Chunk& at) HWY_ATTR {
      at.store_part(out, result([&](const float* from) HWY_ATTR { return at.load_part(from); }));
    };
    if (begin > 0) map_part(head);
#pragma GCC unroll 2
    for (int col = begin; col < end; col += kLanes) {
      const auto read = [col](const float* from)
                            HWY_ATTR { return Floats(hn::LoadU(FloatTag(), from + col)); };
      hn::StoreU(result(read).raw, FloatTag(), out + col);
    }
    if (end < cols) map_part(tail);
  }
}

void map_strided(const Plane& plane, const Place& place) {
  for (int row = 0; row < plane.rows; ++row) {
    for (const Chunk at : chunks(plane.cols)) {
      const auto input = [&](int i)
                             HWY_ATTR { return load(at, plane.row(place, i, row), plane.col_strides[i]); };
      store(at, plane.row(place, 0, row), plane.col_strides[0],
            evaluate(plane.op.function, input(1), input(2), input(3)));
    }
  }
}

inline constexpr int kInputForms = 8;

template <int kIndex>
constexpr PlaneKernel map_kernel() {
  constexpr auto kFunction = static_cast<Function>(kIndex / kInputForms);
  return map_rows<kFunction, kIndex % (1 << inputs_of(kFunction))>;
}
template <int... kIndices>
constexpr auto map_kernels(std::integer_sequence<int, kIndices...> /*all*/) {
  return std::array{map_kernel<kIndices>()...};
}

// Compensated summation is slow, so the reductions use it only between blocks of this many terms.
inline constexpr int kBlockTerms = 16;

template <Function kReduction>
HWY_INLINE float fold_lanes(Floats x) {
  if (kReduction == Function::kSum) return sum(x);
  return hn::AllTrue(FloatTag(), is_number(x).raw) ? largest(x) : NAN;
}

/// Reduces a depth that is short and contiguous, with no entry skipped. This is a row sum or a softmax's
/// peak.
template <Function kReduction>
void reduce_short(const Plane& plane, const Place& place) {
  const int cols = plane.cols, whole = plane.depth / kLanes * kLanes;
  const bool has_tail = whole < plane.depth;
  const Chunk tail(whole, plane.depth);
  const std::int64_t out_step = plane.col_strides[0], step = plane.col_strides[1];
  for (int row = 0; row < plane.rows; ++row) {
    float* out = plane.row(place, 0, row);
    const float* x = plane.row(place, 1, row);
    for (int col = 0; col < cols; ++col, out += out_step, x += step) {
      // The hardware's maximum is quick but drops NaN, so that is looked for separately.
      Floats total = neutral(kReduction);
      Flags are_numbers = is_number(total);
      const auto add = [&](Floats term) HWY_ATTR {
        total = kReduction == Function::kSum ? total + term : max(total, term);
        are_numbers = are_numbers && is_number(term);
      };
      for (int i = 0; i < whole; i += kLanes) add(hn::LoadU(FloatTag(), x + i));
      if (has_tail) add(select(tail.inside(), tail.load_part(x), neutral(kReduction)));
      *out = kReduction == Function::kSum               ? sum(total)
             : hn::AllTrue(FloatTag(), are_numbers.raw) ? largest(total)
                                                        : NAN;
    }
  }
}

/// Reduces with the lanes along the depth.
template <Function kReduction>
void reduce_along(const Plane& plane, const Place& place) {
  const std::int64_t stride = plane.op.operands[1].depth_stride,
                     flag_stride = plane.op.operands[2].depth_stride;
  for (int row = 0; row < plane.rows; ++row) {
    for (int col = 0; col < plane.cols; ++col) {
      const float* x = plane.row(place, 1, row) + col * plane.col_strides[1];
      const float* flags = plane.row(place, 2, row) + col * plane.col_strides[2];
      Accumulator blocks{neutral(kReduction), 0};
      for (int first = 0; first < plane.depth; first += kBlockTerms * kLanes) {
        Floats block = neutral(kReduction);
        for (const Chunk at : Chunk(first, first + std::min(kBlockTerms * kLanes, plane.depth - first))) {
          const Flags counts = at.inside() && !(load(at, flags, flag_stride) == 0);
          block = select(counts, fold(kReduction, block, load(at, x, stride)), block);
        }
        blocks.add(kReduction, block);
      }
      plane.row(place, 0, row)[col * plane.col_strides[0]] = fold_lanes<kReduction>(blocks.total);
    }
  }
}

/// The rows of one block of a reduction, without those that are skipped.
struct Terms {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): only the first `count` rows are read
  HWY_INLINE Terms(const float* x, std::int64_t stride, const float* flags, std::int64_t flag_stride,
                   int size) {
    for (int i = 0; i < size; ++i) {
      if (flags[i * flag_stride] != 0) rows[count++] = x + i * stride;
    }
  }

  HWY_INLINE Floats folded(Function reduction, const Chunk& at, std::int64_t col_stride) const {
    Floats block = neutral(reduction);
    if (col_stride == 1) {
      for (int i = 0; i < count; ++i) block = fold(reduction, block, at.load_part(rows[i]));
    } else {
      for (int i = 0; i < count; ++i) block = fold(reduction, block, load(at, rows[i], col_stride));
    }
    return block;
  }

  std::array<const float*, kBlockTerms> rows;
  int count = 0;
};

/// Reduces with a lane for each output. It takes a few terms of many columns at a time, so that wide rows
/// stream through the cache.
template <Function kReduction>
void reduce_across(const Plane& plane, const Place& place) {
  constexpr int kChunks = 32;
  const std::int64_t stride = plane.op.operands[1].depth_stride,
                     flag_stride = plane.op.operands[2].depth_stride;
  const std::int64_t step = plane.col_strides[1];
  std::array<Accumulator, kChunks> blocks;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (int row = 0; row < plane.rows; ++row) {
    const float *x = plane.row(place, 1, row), *flags = plane.row(place, 2, row);
    for (int col = 0; col < plane.cols; col += kChunks * kLanes) {
      const Chunk part(col, col + std::min(kChunks * kLanes, plane.cols - col));
      const auto index = [col](const Chunk& at) { return (at.first() - col) / kLanes; };
      for (const Chunk at : part) blocks[index(at)] = {neutral(kReduction), 0};
      for (int first = 0; first < plane.depth; first += kBlockTerms) {
        const Terms terms(x + first * stride, stride, flags + first * flag_stride, flag_stride,
                          std::min(kBlockTerms, plane.depth - first));
        for (const Chunk at : part) blocks[index(at)].add(kReduction, terms.folded(kReduction, at, step));
      }
      for (const Chunk at : part)
        store(at, plane.row(place, 0, row), plane.col_strides[0], blocks[index(at)].total);
    }
  }
}

/// Gives the results of `reduce_across` for contiguous columns and one block of terms, none of them skipped.
template <Function kReduction>
void reduce_few(const Plane& plane, const Place& place) {
  const std::int64_t stride = plane.op.operands[1].depth_stride;
  for (const Chunk at : chunks(plane.cols)) {
    for (int row = 0; row < plane.rows; ++row) {
      const float* const x = plane.row(place, 1, row);
      Floats total = neutral(kReduction);
      for (int i = 0; i < plane.depth; ++i) total = fold(kReduction, total, at.load(x + i * stride));
      at.store(plane.row(place, 0, row), total);
    }
  }
}

/// The choice fixes the order of a sum, so it must not depend on the tile.
template <Function kReduction>
PlaneKernel reduction_kernel(const Plane& plane) {
  const Instruction& op = plane.op;
  const bool skips_none = op.operands[2].data == nullptr && !op.operands[2].is_scratch;
  if (op.operands[1].depth_stride == 1)
    return skips_none && op.depth <= kBlockTerms * kLanes ? reduce_short<kReduction>
                                                          : reduce_along<kReduction>;
  const bool is_contiguous = plane.col_strides[0] == 1 && plane.col_strides[1] == 1;
  return skips_none && is_contiguous && op.depth <= kBlockTerms ? reduce_few<kReduction>
                                                                : reduce_across<kReduction>;
}

void scan(const Plane& plane, const Place& place) {
  for (int row = 0; row < plane.rows; ++row) {
    const auto line = [&](int operand, int i) {
      return plane.row(place, operand, row) + i * plane.op.operands[operand].depth_stride;
    };
    for (const Chunk at : chunks(plane.cols)) {
      Floats state = 0;
      for (int i = 0; i < plane.depth; ++i) {
        const Floats input = load(at, line(2, i), plane.col_strides[2]);
        state = i == 0 ? input : load(at, line(1, i), plane.col_strides[1]) * state + input;
        store(at, line(0, i), plane.col_strides[0], state);
      }
    }
  }
}

/// The plane's rows are those of a, and its columns those of b.
void multiply(const Plane& plane, const Place& place) {
  const std::int64_t a_step = plane.op.operands[1].depth_stride, b_step = plane.op.operands[2].depth_stride;
  cpu::multiply(Product{plane.rows,
                        plane.cols,
                        plane.depth,
                        {&place.at(1), plane.row_strides[1], a_step},
                        {&place.at(2), b_step, plane.col_strides[2]},
                        {&place.at(0), plane.row_strides[0]}});
}

/// The template argument lets the compiler drop the switch from the loop of the most common function.
template <bool kIsGather>
void run_entries(const Plane& plane, const Place& first) {
  for (int row = 0; row < plane.rows; ++row) {
    Place place = first;
    for (int i = 0; i < Instruction::kOperands; ++i) place.offset[i] += row * plane.row_strides[i];
    for (int col = 0; col < plane.cols; ++col) {
      run_entry(kIsGather ? Function::kGather : plane.op.function, plane.op, place, plane.depth);
      for (int i = 0; i < Instruction::kOperands; ++i) place.offset[i] += plane.col_strides[i];
    }
  }
}

PlaneKernel kernel_for(const Plane& plane) {
  static constexpr auto kMaps =
      map_kernels(std::make_integer_sequence<int, (static_cast<int>(Function::kWhere) + 1) * kInputForms>());
  const Instruction& op = plane.op;
  if (runs_by_entry(op)) return op.function == Function::kGather ? run_entries<true> : run_entries<false>;
  if (op.function == Function::kScan) return scan;
  if (op.function == Function::kProduct) return multiply;
  if (op.function == Function::kSum) return reduction_kernel<Function::kSum>(plane);
  if (op.function == Function::kMax) return reduction_kernel<Function::kMax>(plane);
  const auto [out, a, b, c] = plane.col_strides;
  if (out != 1 || (a | b | c) >> 1 != 0) return map_strided;
  return kMaps[static_cast<int>(op.function) * kInputForms + a + 2 * b + 4 * c];
}

/// Loops over the axes outside the plane, from `axis`, which has `size` entries.
void for_each_plane(PlaneKernel kernel, const Plane& plane, Place place, int axis, int size) {
  const Instruction& op = plane.op;
  for (int i = 0; i < size; ++i, op.advance(place, axis, 1))
    axis + 3 >= op.rank ? kernel(plane, place)
                        : for_each_plane(kernel, plane, place, axis + 1, op.sizes[axis + 1]);
}

/// Returns whether the plane of an instruction of rank 3 should span axis 0, of `size` entries, in place of
/// axis 1. That saves calls where each row holds only a small matrix, and changes no result.
HWY_INLINE bool spans_outer_axis(const Instruction& op, int size) {
  constexpr int kSmall = 256;
  if (op.rank != 3 || size <= op.sizes[1] || op.sizes[1] * op.sizes[2] > kSmall) return false;
  return op.function == Function::kProduct ? op.operands[2].strides[0] == 0 : !runs_by_entry(op);
}

HWY_INLINE void run(const Instruction& op, const Tile& tile) {
  const auto size = [&](int axis) { return axis == 0 ? tile.rows * op.sizes[0] : op.sizes[axis]; };
  const int last = op.rank - 1, outer = spans_outer_axis(op, size(0)) ? 1 : 0, across = last - 1 - outer;
  Plane plane{op, last > 0 ? size(across) : 1, size(last), op.live_depth(tile.learner)};
  for (int i = 0; i < Instruction::kOperands; ++i) {
    plane.row_strides[i] = last > 0 ? op.operands[i].strides[across] : 0;
    plane.col_strides[i] = op.operands[i].strides[last];
  }
  const PlaneKernel kernel = kernel_for(plane);
  for (int channel = 0; channel < op.channels; ++channel) {
    const Place place = op.start(tile, channel);
    op.rank <= 2 ? kernel(plane, place) : for_each_plane(kernel, plane, place, outer, size(outer));
  }
}

void run_tiles(std::span<const Instruction> instructions, int tile_rows, float* scratch) {
  for (int learner = 0; learner < instructions.front().learners; ++learner) {
    int end = 0;
    for (const Instruction& op : instructions) end = std::max(end, op.live_rows(learner));
    for (int first = 0; first < end; first += std::min(tile_rows, end - first)) {
      for (const Instruction& op : instructions) {
        if (const int rows = std::min(tile_rows, op.live_rows(learner) - first); rows > 0)
          run(op, {learner, first, rows, scratch});
      }
    }
  }
}

void run_program(const Program& program) {
  if (program.tile_rows > 0) return run_tiles(program.instructions, program.tile_rows, program.scratch);
  for (const Instruction& op : program.instructions) run_tiles({&op, 1}, op.rows, nullptr);
}

ACERLAB_LANES_END

ACERLAB_ON_CPU(Program, run_program)
