#include <algorithm>
#include <array>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/runtime.h"
#include "kernels/peaks.h"

namespace acerlab::kernels {
namespace cuda {
namespace {

constexpr int kThreads = PeakBandwidth::kPiece / 4;

// Each thread keeps its values in registers. Unrolling keeps loop overhead under 2% of the instructions.
__global__ void peak_arithmetic_kernel(const __grid_constant__ PeakArithmetic op) {
  constexpr int kChains = PeakArithmetic::kChains;
  const int threads = op.values.cols / kChains;
  const int thread = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  if (thread >= threads) return;
  std::array<float, kChains> chains{};
#pragma unroll
  for (int i = 0; i < kChains; ++i) chains[i] = op.values.data[thread + i * threads];
#pragma unroll 16
  for (int round = 0; round < op.rounds; ++round) {
#pragma unroll
    for (int i = 0; i < kChains; ++i) chains[i] = chains[i] * op.scale + op.shift;
  }
#pragma unroll
  for (int i = 0; i < kChains; ++i) op.values.data[thread + i * threads] = chains[i];
}

// All blocks are resident at once and stride over the whole array, so one sweep ends before the next begins,
// and an array larger than a cache gets no hits in it. __ldcg bypasses L1.
__global__ void peak_bandwidth_kernel(const __grid_constant__ PeakBandwidth op) {
  ACERLAB_SHARED(float[kThreads / kWarp], warp_sums);
  constexpr int kInFlight = 4;
  const int count = op.values.cols / 4;
  const auto step = static_cast<int>(gridDim.x * kThreads);
  auto* const values = reinterpret_cast<float4*>(op.values.data);
  float sum = 0;
  for (int round = 0; round < op.rounds; ++round) {
    for (auto first = static_cast<int>(blockIdx.x * kThreads + threadIdx.x); first < count;
         first += kInFlight * step) {
      std::array<float4, kInFlight> loaded{};
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (first + i * step < count) loaded[i] = __ldcg(values + first + i * step);
      }
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const float4 four = loaded[i];
        sum += (four.x + four.y) + (four.z + four.w);
        if (!op.sums && first + i * step < count)
          values[first + i * step] = {four.x + 1, four.y + 1, four.z + 1, four.w + 1};
      }
    }
  }
  if (!op.sums) return;
  for (int flip = kWarp / 2; flip > 0; flip /= 2) sum += __shfl_xor_sync(kFullWarp, sum, flip);
  if (threadIdx.x % kWarp == 0) warp_sums[threadIdx.x / kWarp] = sum;
  __syncthreads();
  if (threadIdx.x > 0) return;
  for (int warp = 1; warp < kThreads / kWarp; ++warp) sum += warp_sums[warp];
  op.sums.data[blockIdx.x] = sum;
}

}  // namespace
}  // namespace cuda

void PeakArithmetic::on_cuda(Stream stream) const {
  cuda::launch(stream, {dim3(ceil_div(values.cols / kChains, cuda::kThreads)), dim3(cuda::kThreads)},
               cuda::peak_arithmetic_kernel, *this);
}

void PeakBandwidth::on_cuda(Stream stream) const {
  constexpr int kResidentBlocks = 4;  // fits on every multiprocessor since Turing
  const int blocks = std::min(values.cols / kPiece, kResidentBlocks * cuda::limits(stream).multiprocessors);
  if (sums) cuda::fill(stream, sums.data, std::byte{0}, sums.cols * sizeof(float));
  cuda::launch(stream, {dim3(blocks), dim3(cuda::kThreads)}, cuda::peak_bandwidth_kernel, *this);
}

}  // namespace acerlab::kernels
