// The general matrix product. Unlike cuBLAS, it reads the live counts, so it does no work on dead rows.
#include "kernels/matmul.h"

#include <algorithm>
#include <cstddef>

#include "kernels/cuda/product.cuh"

namespace acerlab::kernels::cuda {
namespace {

/// A deep product is summed in parts of this depth, which keeps its rounding error small.
constexpr int kDeepestPart = 2048;

ACERLAB_HD int tile_side(int size) { return size <= kSide ? kSide : kWideTile; }
ACERLAB_HD int tiles_along(int size) { return ceil_div(size, tile_side(size)); }

template <int kRows, int kCols>
__device__ __forceinline__ void compute_tile(const Product& whole, int row, int col, Staging& staging) {
  for (int first = 0; first == 0 || first < whole.depth; first += kDeepestPart) {
    Product part = whole;
    part.a = whole.a.from(0, first);
    part.b = whole.b.from(first);
    part.depth = std::min(whole.depth - first, int{kDeepestPart});
    const bool is_last = first + part.depth == whole.depth;
    multiply_tile<kRows, kCols>(part, row, col, false, staging, [&](int i, int j, float sum) {
      if (i >= whole.rows || j >= whole.cols) return;
      float& out = whole.out.at(i)[j];
      if (first > 0) sum += out;
      if (is_last && whole.addend) sum += whole.addend.at(i)[j];
      out = is_last && whole.relu ? relu(sum) : sum;
    });
  }
}

/// A block computes one tile of one product of a batch, and each z index of the grid has its own batch.
__global__ void __launch_bounds__(kBlockThreads, 2)
    multiply_batches(const __grid_constant__ BatchedProduct only, const BatchedProduct* batches) {
  ACERLAB_SHARED(Staging, staging);
  const BatchedProduct& batch = batches != nullptr ? batches[blockIdx.z] : only;
  const int learner = static_cast<int>(blockIdx.y), block = static_cast<int>(blockIdx.x);
  const int across = tiles_along(batch.cols), tiles = tiles_along(batch.rows) * across;
  if (learner >= batch.batches[1] || block / tiles >= batch.batch_size()) return;
  // In registers it would leave room for only one block on a multiprocessor.
  ACERLAB_SHARED(std::byte[sizeof(Product)], product_bytes);
  auto& product = *reinterpret_cast<Product*>(product_bytes);
  if (threadIdx.x == 0) product = batch.at(learner, block / tiles);
  __syncthreads();
  const int row = block % tiles / across * kWideTile, col = block % across * kWideTile;
  if (row >= product.rows) return;
  if (tile_side(batch.cols) == kWideTile)
    return compute_tile<kWideTile, kWideTile>(product, row, col, staging);
  if (tile_side(batch.rows) == kWideTile) return compute_tile<kWideTile, kSide>(product, row, col, staging);
  compute_tile<kSide, kSide>(product, row, col, staging);
}

}  // namespace
}  // namespace acerlab::kernels::cuda

namespace acerlab::kernels {

void Matmul::on_cuda(Stream stream) const {
  if (uses_blas) return on_blas(stream);
  int blocks = 1, learners = 1;
  for (const BatchedProduct& batch : products) {
    blocks =
        std::max(blocks, batch.batch_size() * cuda::tiles_along(batch.rows) * cuda::tiles_along(batch.cols));
    learners = std::max(learners, batch.batches[1]);
  }
  const cuda::Grid grid{dim3(blocks, learners, static_cast<unsigned>(products.size())),
                        dim3(cuda::kBlockThreads)};
  cuda::launch(stream, grid, cuda::multiply_batches, products.front(), on_device);
}

}  // namespace acerlab::kernels
