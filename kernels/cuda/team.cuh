// Splits a thread block into a *team* of whole warps and, optionally, one more thread that runs an
// environment (the "world"). Named barriers let the team synchronise without waiting for that thread.
#pragma once

#include "kernels/cuda/lanes.cuh"

ACERLAB_LANES_BEGIN

/// Waits until kThreads threads have reached barrier `kBarrier`. A partial warp counts as 32 threads.
template <int kBarrier, int kThreads>
__device__ __forceinline__ void named_barrier() {
#ifdef __CUDACC__
  asm volatile("barrier.sync %0, %1;" ::"n"(kBarrier), "n"(kThreads) : "memory");
#else
  emulator::named_barrier(kBarrier, kThreads);
#endif
}

/// The first kThreads threads of a block.
template <int kThreads>
struct Team {
  static_assert(kThreads % kWarp == 0);
  static constexpr int kSize = kThreads;
  static constexpr int kWarps = kThreads / kWarp;
  static constexpr int kRows = kThreads / kLanes;  ///< the number of lane groups (see lanes.cuh)

  __device__ __forceinline__ static void sync() {
    if constexpr (kWarps == 1) {
      __syncwarp();
    } else {
      named_barrier<1, kThreads>();
    }
  }
  /// A barrier for the team and the environment's thread together.
  __device__ __forceinline__ static void meet_world() { named_barrier<0, kThreads + kWarp>(); }

  /// Calls `body` for each index below `count`, with one thread per index.
  template <class Body>
  __device__ __forceinline__ static void for_each(int count, Body body) {
    for (int i = static_cast<int>(threadIdx.x); i < count; i += kThreads) body(i);
  }
  /// Calls `body` for each index below `count`, with a whole group of lanes per index.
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
