// The Block of kernels/rows/shared_network-inl.h on a GPU.
#pragma once

#include "kernels/cuda/lanes.cuh"
#include "kernels/product.h"

namespace acerlab::kernels::cuda {

/// The first kThreads of a block's threads do the work. Any others only wait with them.
template <int kThreads>
struct ThreadBlock {
  /// A thread sums 2 rows by 4 columns, so a step is 3 loads for 8 multiply-adds. Neighbours share their
  /// loads of `a`, and read a row of `b` side by side.
  __device__ __forceinline__ static void multiply(const Product& product) {
    const int fours = product.cols / 4;
    const int pieces = threadIdx.x < kThreads ? ceil_div(product.rows, 2) * fours : 0;
    const auto a_step = static_cast<int>(product.a.col_stride);
    const auto b_step = static_cast<int>(product.b.row_stride);
#pragma unroll 1
    for (int piece = static_cast<int>(threadIdx.x); piece < pieces; piece += kThreads) {
      const int col = piece % fours * 4;
      const int rows[2]{piece / fours * 2, std::min(piece / fours * 2 + 1, product.rows - 1)};
      const float* const a[2]{product.a.at(rows[0]), product.a.at(rows[1])};
      const float* const b = product.b.data + col;
      float4 sums[2];
      for (int i = 0; i < 2; ++i)
        sums[i] = product.start ? load(product.start.at(rows[i]) + col) : make_float4(0, 0, 0, 0);
#pragma unroll 4
      for (int step = 0; step < product.depth; ++step) {
        const float4 y = load(b + step * b_step);
        for (int i = 0; i < 2; ++i) {
          const float x = a[i][step * a_step];
          sums[i] = make_float4(fmaf(x, y.x, sums[i].x), fmaf(x, y.y, sums[i].y), fmaf(x, y.z, sums[i].z),
                                fmaf(x, y.w, sums[i].w));
        }
      }
      finish(product, rows[0], col, sums[0]);
      if (rows[1] > rows[0]) finish(product, rows[1], col, sums[1]);
    }
  }

  /// A warp for each.
  template <class Body>
  __device__ __forceinline__ static void for_each(int count, Body body) {
#pragma unroll 1
    for (int i = threadIdx.x < kThreads ? warp_in_block() : count; i < count; i += kThreads / kWarp) body(i);
  }

  __device__ static void sync() { __syncthreads(); }

 private:
  __device__ static float4 load(const float* four) { return *reinterpret_cast<const float4*>(four); }

  __device__ __forceinline__ static void finish(const Product& product, int row, int col, float4 sum) {
    if (product.relu) sum = make_float4(relu(sum.x), relu(sum.y), relu(sum.z), relu(sum.w));
    if (product.gate) {
      const float4 gate = load(product.gate.at(row) + col);
      sum = make_float4(gate.x > 0 ? sum.x : 0, gate.y > 0 ? sum.y : 0, gate.z > 0 ? sum.z : 0,
                        gate.w > 0 ? sum.w : 0);
    }
    *reinterpret_cast<float4*>(product.out.at(row) + col) = sum;
  }
};

}  // namespace acerlab::kernels::cuda
