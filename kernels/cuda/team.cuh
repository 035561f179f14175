// A block whose threads have two jobs: a team of whole warps, and perhaps one more thread that runs an
// environment. Named barriers let the team synchronise without waiting for that thread.
#pragma once

#include "kernels/cuda/lanes.cuh"

ACERLAB_LANES_BEGIN

/// Waits until so many threads have reached barrier `kBarrier`. A warp counts as 32, even if it has fewer.
template <int kBarrier, int kThreads>
__device__ __forceinline__ void named_barrier() {
#ifdef __CUDACC__
  asm volatile("barrier.sync %0, %1;" ::"n"(kBarrier), "n"(kThreads) : "memory");
#else
  emulator::named_barrier(kBarrier, kThreads);
#endif
}

/// The first kThreads of a block.
template <int kThreads>
struct Team {
  static_assert(kThreads % kWarp == 0);
  static constexpr int kSize = kThreads;
  static constexpr int kWarps = kThreads / kWarp;
  static constexpr int kRows = kThreads / kLanes;  ///< its sets of lanes

  __device__ __forceinline__ static void sync() {
    if constexpr (kWarps == 1) {
      __syncwarp();
    } else {
      named_barrier<1, kThreads>();
    }
  }
  /// Both the team and the thread after it call this.
  __device__ __forceinline__ static void meet_world() { named_barrier<0, kThreads + kWarp>(); }

  /// Calls `body` with each index below `count`, on one thread.
  template <class Body>
  __device__ __forceinline__ static void for_each(int count, Body body) {
    for (int i = static_cast<int>(threadIdx.x); i < count; i += kThreads) body(i);
  }
  /// The same on one set of lanes.
  template <class Body>
  __device__ __forceinline__ static void for_each_on_lanes(int count, Body body) {
#pragma unroll 1
    for (int i = row_in_block(); i < count; i += kRows) body(i);
  }
  __device__ __forceinline__ static void copy(float* to, const float* from, int count) {
    for_each(count, [=](int i) { to[i] = from[i]; });
  }
};

ACERLAB_LANES_END
