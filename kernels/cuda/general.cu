#include "kernels/general.h"

#include <algorithm>
#include <bit>

#include "kernels/cuda/lanes.cuh"
#include "kernels/rows/softmax-inl.h"

#include "kernels/rows/general-inl.h"

namespace acerlab::kernels::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kEntriesInThread = 8;

/// Returns a grid whose threads take elements in row-major order, so narrow rows fill warps and coalesce.
template <class T>
Grid thread_per_entry(const View<T>& view, int entries_in_row) {
  const std::int64_t entries = std::int64_t{view.rows} * entries_in_row;
  const auto blocks = static_cast<unsigned>((entries - 1) / kThreads / kEntriesInThread + 1);
  return {dim3(blocks, view.learners, view.channels), dim3(kThreads)};
}

/// Calls `body(row, entry)` for this thread's elements in a `thread_per_entry` grid. It updates the indices
/// incrementally, since a division costs more than most bodies do.
template <class Body>
__device__ void for_each_entry(int rows, int entries_in_row, Body body) {
  const auto width = static_cast<unsigned>(entries_in_row);
  const unsigned threads = gridDim.x * kThreads, first = blockIdx.x * kThreads + threadIdx.x;
  const unsigned rows_on = threads / width, entries_on = threads % width;
  for (unsigned row = first / width, entry = first % width; row < static_cast<unsigned>(rows);
       row += rows_on) {
    body(static_cast<int>(row), static_cast<int>(entry));
    entry += entries_on;
    if (entry >= width) entry -= width, ++row;
  }
}

__device__ int block_learner() { return static_cast<int>(blockIdx.y); }
__device__ int block_channel() { return static_cast<int>(blockIdx.z); }

template <class T>
__device__ T& entry(const View<T>& view, int row, int col) {
  return view.row(block_learner(), row, block_channel())[col * view.col_stride];
}

// Copies each element as one or more Words, one Word per thread at a time.
template <class Word>
__global__ void copy(const __grid_constant__ Copy op) {
  const int words = op.element_bytes / static_cast<int>(sizeof(Word));
  for_each_entry(op.live_rows(block_learner()), op.to.cols * words, [&](int row, int i) {
    const auto word = [&](const Out<std::byte>& view) {
      return reinterpret_cast<Word*>(op.element(view, block_channel(), block_learner(), row, i / words)) +
             i % words;
    };
    *word(op.to) = *word(op.from);
  });
}

template <class Word>
void launch_copy(Stream stream, const Copy& op) {
  const int words = op.element_bytes / static_cast<int>(sizeof(Word));
  launch(stream, thread_per_entry(op.to, op.to.cols * words), copy<Word>, op);
}

__global__ void map(const __grid_constant__ Map op) {
  for_each_entry(op.out.live_rows(block_learner()), op.out.cols, [&](int row, int col) {
    const auto read = [&](const Map::Argument& argument) {
      return argument.values ? entry(argument.values, row, col) : argument.number;
    };
    entry(op.out, row, col) =
        evaluate(op.function, read(op.arguments[0]), read(op.arguments[1]), read(op.arguments[2]));
  });
}

// A block owns a tile of columns (threadIdx.x) and splits the rows over threadIdx.y; a tree in shared memory
// combines the partial results. The learner index is folded into blockIdx.x because gridDim.y is too limited:
// a sum across learners arrives here with the row and learner axes swapped.
__global__ void reduce_rows(const __grid_constant__ ReduceRows op) {
  using Partials = std::array<float, kThreads>;
  ACERLAB_SHARED(Partials, partials);
  const int width = static_cast<int>(blockDim.x);
  const int tiles = ceil_div(op.x.cols, width);
  const int learner = static_cast<int>(blockIdx.x) / tiles;
  const int col = static_cast<int>(blockIdx.x) % tiles * width + static_cast<int>(threadIdx.x);
  const int share = static_cast<int>(threadIdx.y);
  const int shares = static_cast<int>(blockDim.y);
  const int slot = share * width + static_cast<int>(threadIdx.x);
  const int rows = col < op.x.cols ? op.x.live_rows(learner) : 0;

  Accumulator own{neutral(op.reduction), 0};
  for (int row = share; row < rows; row += shares) {
    if (!op.flags || op.flags(learner, row) != 0)
      own.add(op.reduction, op.x.row(learner, row, block_channel())[col * op.x.col_stride]);
  }
  float folded = own.total;
  for (int half = shares / 2; half > 0; half /= 2) {
    if (share >= half && share < 2 * half) partials[slot] = folded;
    __syncthreads();
    if (share < half) folded = fold(op.reduction, folded, partials[slot + half * width]);
  }
  if (share == 0 && col < op.x.cols) op.out.row(learner, 0, block_channel())[col] = folded;
}

template <class Op>
__global__ void run_rows(const __grid_constant__ Op op) {
  for_each_row(op.out, [&](int learner, int row) { run_row(op, block_channel(), learner, row); });
}

template <class Op>
void launch_rows(Stream stream, const Op& op) {
  Grid grid = warp_per_row(op.out);
  grid.blocks.z = op.out.channels;
  launch(stream, grid, run_rows<Op>, op);
}

}  // namespace
}  // namespace acerlab::kernels::cuda

namespace acerlab::kernels {

void Copy::on_cuda(Stream stream) const {
  const auto addresses =
      reinterpret_cast<std::uintptr_t>(from.data) | reinterpret_cast<std::uintptr_t>(to.data);
  if ((addresses | element_bytes) % sizeof(std::uint32_t) != 0)
    return cuda::launch_copy<std::byte>(stream, *this);
  cuda::launch_copy<std::uint32_t>(stream, *this);
}

void Map::on_cuda(Stream stream) const {
  cuda::launch(stream, cuda::thread_per_entry(out, out.cols), cuda::map, *this);
}

void ReduceRows::on_cuda(Stream stream) const {
  // With few long rows, such as partial gradients, there are enough columns to give each thread a whole one.
  const bool few_and_long = stream.tuned() && x.rows <= 64 && x.cols >= 16 * cuda::kThreads;
  const int width = few_and_long ? cuda::kThreads
                                 : static_cast<int>(std::bit_ceil<unsigned>(std::min(x.cols, cuda::kWarp)));
  const cuda::Grid grid{dim3(x.learners * ceil_div(x.cols, width), 1, x.channels),
                        dim3(width, cuda::kThreads / width)};
  cuda::launch(stream, grid, cuda::reduce_rows, *this);
}

void ReduceCols::on_cuda(Stream stream) const { cuda::launch_rows(stream, *this); }
void LogSoftmax::on_cuda(Stream stream) const { cuda::launch_rows(stream, *this); }
void GatherCols::on_cuda(Stream stream) const { cuda::launch_rows(stream, *this); }
void ScatterCols::on_cuda(Stream stream) const { cuda::launch_rows(stream, *this); }
void ToDense::on_cuda(Stream stream) const { cuda::launch_rows(stream, *this); }

}  // namespace acerlab::kernels
