#include "kernels/general.h"

#include <algorithm>
#include <climits>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/general.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/softmax-inl.h"

#include "kernels/rows/general-inl.h"

ACERLAB_LANES_BEGIN

/// A sequence of elements that are `stride` apart.
struct Run {
  const float* data;
  std::int64_t stride;
};

/// Applies the function to whole SIMD vectors of runs with stride 0 or 1, and returns how many elements it
/// covered. The function is a template argument so that the loop has no branches.
template <Function kFunction>
int map_vectors(const std::array<Run, 3>& runs, float* out, int size) {
  std::array<std::array<float, kLanes>, 3> repeated;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  std::array<const float*, 3> next{};
  for (int i = 0; i < 3; ++i) {
    hn::StoreU(Floats(*runs[i].data).raw, FloatTag(), repeated[i].data());
    next[i] = runs[i].stride == 0 ? repeated[i].data() : runs[i].data;
  }
  const std::array steps{runs[0].stride, runs[1].stride, runs[2].stride};
  int done = 0;
  for (; done + kLanes <= size; done += kLanes) {
    const Floats a = hn::LoadU(FloatTag(), next[0] + done * steps[0]);
    const Floats b = hn::LoadU(FloatTag(), next[1] + done * steps[1]);
    const Floats c = hn::LoadU(FloatTag(), next[2] + done * steps[2]);
    hn::StoreU(evaluate(kFunction, a, b, c).raw, FloatTag(), out + done);
  }
  return done;
}

template <int... kFunctions>
constexpr auto vector_maps(std::integer_sequence<int, kFunctions...> /*all*/) {
  return std::array{map_vectors<static_cast<Function>(kFunctions)>...};
}

/// Maps `size` elements from the start of a row. If the output has one column, it goes down the rows instead.
void map_run(const Map& op, int channel, int learner, int row, int size) {
  static constexpr auto kMaps =
      vector_maps(std::make_integer_sequence<int, static_cast<int>(Function::kWhere) + 1>());
  const auto step = [&](const auto& view) { return op.out.cols == 1 ? view.row_stride : view.col_stride; };
  const auto run_of = [&](const Map::Argument& argument) {
    const auto& [values, number] = argument;
    return values ? Run{values.row(learner, row, channel), step(values)} : Run{&number, 0};
  };
  const std::array runs{run_of(op.arguments[0]), run_of(op.arguments[1]), run_of(op.arguments[2])};
  const auto& [a, b, c] = runs;
  const Function function = op.function;
  float* out = op.out.row(learner, row, channel);
  const std::int64_t stride = step(op.out);
  const bool plain = stride == 1 && (a.stride | b.stride | c.stride) >> 1 == 0;
  const int done = plain ? kMaps[static_cast<int>(function)](runs, out, size) : 0;
  for (const Chunk at : Chunk(done, size)) {
    const Floats result = evaluate(function, load(at, a.data, a.stride), load(at, b.data, b.stride),
                                   load(at, c.data, c.stride));
    if (stride == 1) {
      at.store(out, result);
    } else {
      at.scatter(result, [=](int i, float value) { out[i * stride] = value; });
    }
  }
}

/// If no view has gaps between rows, all rows are mapped as one run, so that narrow rows fill the vectors.
void map(const Map& op) {
  const int cols = op.out.cols;
  const auto seamless = [cols](const auto& view) {
    return cols == 1 || view.row_stride == cols * view.col_stride;
  };
  const bool one_run = op.out.rows <= (INT_MAX - kLanes) / cols && seamless(op.out) &&
                       std::ranges::all_of(op.arguments, seamless, &Map::Argument::values);
  for (int channel = 0; channel < op.out.channels; ++channel) {
    for (int learner = 0; learner < op.out.learners; ++learner) {
      const int rows = op.out.live_rows(learner);
      const int rows_in_run = one_run ? rows : 1;
      for (int row = 0; row < rows; row += rows_in_run)
        map_run(op, channel, learner, row, rows_in_run * cols);
    }
  }
}

/// `reduce_tile` reduces this many vectors of columns from `col`, a few rows at a time, so that wide rows
/// stream through the cache. Compensated summation is slow, so it is used only between those blocks of rows.
constexpr int kChunksInTile = 32;
void reduce_tile(const ReduceRows& op, int channel, int learner, int col) {
  constexpr int kRows = 16;
  const In<float> x = op.x;
  const Reduction reduction = op.reduction;
  const Chunk tile(col, col + std::min(kChunksInTile * kLanes, x.cols - col));
  const auto index = [col](const Chunk& at) { return (at.first() - col) / kLanes; };
  std::array<Accumulator, kChunksInTile> blocks;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (const Chunk at : tile) blocks[index(at)] = {neutral(reduction), 0};
  for (int first = 0, rows = x.live_rows(learner); first < rows; first += kRows) {
    for (const Chunk at : tile) {
      Floats block = neutral(reduction);
      for (int row = first; row < std::min(first + kRows, rows); ++row) {
        if (!op.flags || op.flags(learner, row) != 0)
          block = fold(reduction, block, load(at, x.row(learner, row, channel), x.col_stride));
      }
      blocks[index(at)].add(reduction, block);
    }
  }
  for (const Chunk at : tile) at.store(op.out.row(learner, 0, channel), blocks[index(at)].total);
}

void reduce_rows(const ReduceRows& op) {
  for (int channel = 0; channel < op.x.channels; ++channel) {
    for (int learner = 0; learner < op.x.learners; ++learner) {
      for (int col = 0; col < op.x.cols; col += kChunksInTile * kLanes)
        reduce_tile(op, channel, learner, col);
    }
  }
}

template <class Op>
void run_rows(const Op& op) {
  for (int channel = 0; channel < op.out.channels; ++channel) {
    for (int learner = 0; learner < op.out.learners; ++learner) {
      for (int row = 0; row < op.out.live_rows(learner); ++row) run_row(op, channel, learner, row);
    }
  }
}

// Highway dispatches to plain functions only.
void reduce_cols(const ReduceCols& op) { run_rows(op); }
void log_softmax(const LogSoftmax& op) { run_rows(op); }
void gather_cols(const GatherCols& op) { run_rows(op); }
void scatter_cols(const ScatterCols& op) { run_rows(op); }
void to_dense(const ToDense& op) { run_rows(op); }

ACERLAB_LANES_END

ACERLAB_ON_CPU(Map, map)
ACERLAB_ON_CPU(ReduceRows, reduce_rows)
ACERLAB_ON_CPU(ReduceCols, reduce_cols)
ACERLAB_ON_CPU(LogSoftmax, log_softmax)
ACERLAB_ON_CPU(GatherCols, gather_cols)
ACERLAB_ON_CPU(ScatterCols, scatter_cols)
ACERLAB_ON_CPU(ToDense, to_dense)

#if HWY_ONCE
void acerlab::kernels::Copy::on_cpu() const {
  const int run = from.col_stride == 1 && to.col_stride == 1 ? to.cols : 1;
  for (int channel = 0; channel < to.channels; ++channel) {
    for (int learner = 0; learner < to.learners; ++learner) {
      for (int row = 0, rows = live_rows(learner); row < rows; ++row) {
        for (int col = 0; col < to.cols; col += run)
          std::memcpy(element(to, channel, learner, row, col), element(from, channel, learner, row, col),
                      static_cast<std::size_t>(run) * element_bytes);
      }
    }
  }
}
#endif
