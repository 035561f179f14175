// The launch helpers of every .cu file. Kernels launch through a function and declare shared memory through
// macros, so that the same source also compiles as C++ against the CUDA emulator (docs/testing.md).
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/op.h"

// Both macros declare `name` in shared memory, uninitialised and aligned to 16 bytes: the first as a Type,
// the second as a T* to the launch's dynamic shared memory.
#ifdef __CUDACC__
#define ACERLAB_SHARED(Type, name) __shared__ __align__(16) std::type_identity_t<Type> name
#define ACERLAB_DYNAMIC_SHARED(T, name)                       \
  extern __shared__ __align__(16) unsigned char name##_raw[]; \
  T* const name = reinterpret_cast<T*>(name##_raw)
#else
#define ACERLAB_SHARED(Type, name) auto& name = ::acerlab::emulator::shared<Type>([] {})
#define ACERLAB_DYNAMIC_SHARED(T, name) auto* const name = ::acerlab::emulator::dynamic_shared<T>()
#endif

// The type of a kernel's parameter whose address one thread gives to another. The emulator would give each
// thread its own copy of a plain __grid_constant__ one, which ends with the thread.
#ifdef __CUDACC__
#define ACERLAB_ONE_FOR_GRID(Type) const __grid_constant__ Type
#else
#define ACERLAB_ONE_FOR_GRID(Type) const Type&
#endif

namespace acerlab::kernels::cuda {

inline constexpr int kWarp = 32;
inline constexpr unsigned kFullWarp = 0xffffffffU;

/// Prefetches the cache line at this global-memory address into L2.
__device__ __forceinline__ void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDACC__
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

struct Grid {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
};

/// Throws a Fault, naming `what`, unless the call succeeded.
void check(cudaError_t status, const char* what);

int attribute(cudaDeviceAttr which, int device);

inline cudaStream_t native(Stream stream) { return static_cast<cudaStream_t>(stream.handle); }

/// The hardware limits from which a launcher sizes its grid.
struct Limits {
  /// Returns the most shared memory (static plus dynamic) per block with `blocks` on one multiprocessor.
  std::size_t shared_bytes(int blocks) const {
    return std::min(shared_per_block, shared_per_multiprocessor / blocks - reserved_per_block);
  }

  int multiprocessors;
  std::size_t shared_per_block, shared_per_multiprocessor, reserved_per_block;
};
Limits limits(Stream stream);

/// Returns whether one warp per row would fill a large GPU, so that throughput matters more than latency.
inline bool are_many_rows(int learners, int rows) { return std::int64_t{learners} * rows >= 4096; }

/// Returns the architecture, such as 80, that the kernel's code for this GPU was compiled for. It is lower
/// than the GPU's own if the build has code only for an older one.
int compiled_for(const void* kernel);

/// Raises the kernel's limit on dynamic shared memory to `bytes`, if necessary.
void allow_shared(const void* kernel, std::size_t bytes);

/// Reports the launch's resource use to the profiler, if one is attached.
void announce(Stream stream, const Grid& grid, const void* kernel);

template <class... Params, class... Args>
void launch(Stream stream, const Grid& grid, void (*kernel)(Params...), const Args&... args) {
  if (grid.shared_bytes > 0) allow_shared(reinterpret_cast<const void*>(kernel), grid.shared_bytes);
  cudaLaunchConfig_t config{};
  config.gridDim = grid.blocks;
  config.blockDim = grid.threads;
  config.dynamicSmemBytes = grid.shared_bytes;
  config.stream = native(stream);
  check(cudaLaunchKernelEx(&config, kernel, args...), "launching a kernel");
  announce(stream, grid, reinterpret_cast<const void*>(kernel));
}

}  // namespace acerlab::kernels::cuda
