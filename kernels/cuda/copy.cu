#include "kernels/copy.h"

#include "kernels/cuda/lanes.cuh"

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

__global__ void to_dense(const __grid_constant__ ToDense op) {
  for_each_row(op.out, [&](int learner, int row) {
    float* const out = op.out.row(learner, row, block_channel());
    const Cell* const cells = op.cells.row(learner, row, block_channel());
    for_each_index(op.out.cols, [=](int i) { out[i] = 0; });
    sync_lanes();
    for_each_index(*op.counts.row(learner, row, block_channel()),
                   [=](int i) { out[cells[i].index] = cells[i].value; });
  });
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

void ToDense::on_cuda(Stream stream) const {
  cuda::Grid grid = cuda::warp_per_row(out);
  grid.blocks.z = out.channels;
  cuda::launch(stream, grid, cuda::to_dense, *this);
}

}  // namespace acerlab::kernels
