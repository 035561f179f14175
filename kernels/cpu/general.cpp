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

/// `size` entries of a view, `stride` apart.
struct Run {
  const float* data;
  std::int64_t stride;
};

/// Maps `size` elements from the start of a row. With one column, that means down the rows.
void map_run(const Map& op, int channel, int learner, int row, int size) {
  const auto step = [&](const auto& view) { return op.out.cols == 1 ? view.row_stride : view.col_stride; };
  const auto run_of = [&](const Map::Argument& argument) {
    const auto& [values, number] = argument;
    return values ? Run{values.row(learner, row, channel), step(values)} : Run{&number, 0};
  };
  const Run a = run_of(op.arguments[0]);
  const Run b = run_of(op.arguments[1]);
  const Run c = run_of(op.arguments[2]);
  const Function function = op.function;
  float* out = op.out.row(learner, row, channel);
  const std::int64_t stride = step(op.out);
  for (const Chunk at : chunks(size)) {
    const Floats result = evaluate(function, load(at, a.data, a.stride), load(at, b.data, b.stride),
                                   load(at, c.data, c.stride));
    if (stride == 1) {
      at.store(out, result);
    } else {
      at.scatter(result, [=](int i, float value) { out[i * stride] = value; });
    }
  }
}

/// Where each row of every view carries on from the last, they make one run, and narrow rows fill the vector.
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

void reduce_rows(const ReduceRows& op) {
  for (int channel = 0; channel < op.x.channels; ++channel) {
    for (int learner = 0; learner < op.x.learners; ++learner) {
      for (const Chunk at : chunks(op.x.cols)) {
        Floats folded = neutral(op.reduction);
        for (int row = 0, rows = op.x.live_rows(learner); row < rows; ++row)
          folded = fold(op.reduction, folded, load(at, op.x.row(learner, row, channel), op.x.col_stride));
        at.store(op.out.row(learner, 0, channel), folded);
      }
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
