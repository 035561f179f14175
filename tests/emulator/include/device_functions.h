// The CUDA built-ins that kernels use, for the emulator. `__shared__` and float atomics are omitted on
// purpose: use ACERLAB_SHARED (kernels/cuda/launch.cuh), and reduce in a fixed order.
#pragma once

#include <math.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "tests/emulator/fiber.h"
#include "vector_types.h"

#define __host__
#define __device__
#define __global__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)

// Only one CUDA thread runs at a time, and the scheduler sets these for it.
inline uint3 threadIdx;
inline uint3 blockIdx;
inline dim3 blockDim;
inline dim3 gridDim;
inline constexpr int warpSize = 32;

namespace acerlab::emulator {

enum class Collective { kSync, kShuffle, kBallot, kMatch, kMmaTf32, kMmaBf16 };

/// The running thread's other state, which the scheduler sets when it resumes the thread.
struct Running {
  int lane;
  std::uint64_t received;  ///< the result of its last warp collective
  int votes;               ///< the number of true votes at its last barrier
};
inline Running running;

/// A pending switch from the running thread's fiber to the next thread's. Calling it performs the switch.
struct Handover {
  Fiber* from;
  Fiber* to;
  [[gnu::always_inline]] void operator()() const { from->switch_to(*to); }
};
[[nodiscard]] Handover arrive_in_block(bool vote, const char* file, int line);
[[nodiscard]] Handover arrive_in_warp(Collective kind, unsigned mask, std::uint64_t value, int source);

/// Waits for the lanes of `mask`. Returns the `value` of lane `source` (shuffle), or a bit for each lane
/// whose value is nonzero (ballot) or equal to this lane's (match).
__forceinline__ std::uint64_t meet_warp(Collective kind, unsigned mask, std::uint64_t value = 0,
                                        int source = 0) {
  arrive_in_warp(kind, mask, value, source)();
  return running.received;
}

/// Returns the running block's shared variable identified by `site`, or its dynamic shared memory for null.
void* shared_memory(const void* site, std::size_t bytes);

/// Every lambda has a distinct type, so each declaration gets its own instantiation and its own `site`.
template <class T, class Lambda>
T& shared(Lambda /*unique*/) {
  static_assert(std::is_trivially_default_constructible_v<T>, "shared memory has no initialiser");
  static char site;
  return *static_cast<T*>(shared_memory(&site, sizeof(T)));
}

template <class T>
T* dynamic_shared() {
  return static_cast<T*>(shared_memory(nullptr, 0));
}

template <class T>
std::uint64_t to_bits(T value) {
  static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8), "as CUDA's overloads");
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof value);
  return bits;
}

/// If `in_range` is false, the lane receives its own value.
template <class T>
__forceinline__ T shuffle(unsigned mask, T value, int source, bool in_range) {
  const std::uint64_t bits =
      meet_warp(Collective::kShuffle, mask, to_bits(value), in_range ? source : running.lane);
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

/// The types that CUDA's integer atomics take. On Linux std::uint64_t is not among them.
template <class T>
concept Atomic =
    std::is_same_v<T, int> || std::is_same_v<T, unsigned> || std::is_same_v<T, unsigned long long>;

}  // namespace acerlab::emulator

// All of a block's threads must wait at the same line.
__forceinline__ int __syncthreads_count(int vote, const char* file = __builtin_FILE(),
                                        int line = __builtin_LINE()) {
  acerlab::emulator::arrive_in_block(vote != 0, file, line)();
  return acerlab::emulator::running.votes;
}
__forceinline__ void __syncthreads(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
  __syncthreads_count(0, file, line);
}

__forceinline__ void __syncwarp(unsigned mask = ~0U) {
  acerlab::emulator::meet_warp(acerlab::emulator::Collective::kSync, mask);
}
__forceinline__ unsigned __ballot_sync(unsigned mask, int vote) {
  return acerlab::emulator::meet_warp(acerlab::emulator::Collective::kBallot, mask, vote != 0);
}
__forceinline__ int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
__forceinline__ int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
template <class T>
__forceinline__ unsigned __match_any_sync(unsigned mask, T value) {
  namespace emulator = acerlab::emulator;
  return emulator::meet_warp(emulator::Collective::kMatch, mask, emulator::to_bits(value));
}

// `width`, a power of two, splits the warp into segments. The unary plus promotes small integers.
template <class T>
__forceinline__ auto __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  const int lane = acerlab::emulator::running.lane;
  return acerlab::emulator::shuffle(mask, +value, (lane & -width) | (source & (width - 1)), true);
}
template <class T>
__forceinline__ auto __shfl_up_sync(unsigned mask, T value, int delta, int width = warpSize) {
  const int lane = acerlab::emulator::running.lane;
  return acerlab::emulator::shuffle(mask, +value, lane - delta, (lane & (width - 1)) >= delta);
}
template <class T>
__forceinline__ auto __shfl_down_sync(unsigned mask, T value, int delta, int width = warpSize) {
  const int lane = acerlab::emulator::running.lane;
  return acerlab::emulator::shuffle(mask, +value, lane + delta, (lane & (width - 1)) + delta < width);
}
template <class T>
__forceinline__ auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
  const int lane = acerlab::emulator::running.lane;
  return acerlab::emulator::shuffle(mask, +value, lane ^ flip, (lane ^ flip) < (lane & -width) + width);
}

#define ACERLAB_ATOMIC(name, result)                  \
  template <acerlab::emulator::Atomic T>              \
  T name(T* address, std::type_identity_t<T> value) { \
    return std::exchange(*address, (result));         \
  }
ACERLAB_ATOMIC(atomicAdd, *address + value)
ACERLAB_ATOMIC(atomicOr, *address | value)
#undef ACERLAB_ATOMIC

template <class T>
T __ldg(const T* address) {
  return *address;
}
template <class T>
T __ldcg(const T* address) {
  return *address;
}

inline int __popc(unsigned bits) { return std::popcount(bits); }
inline int __popcll(std::uint64_t bits) { return std::popcount(bits); }
inline int __ffs(unsigned bits) { return bits == 0 ? 0 : std::countr_zero(bits) + 1; }
inline int __ffsll(std::uint64_t bits) { return bits == 0 ? 0 : std::countr_zero(bits) + 1; }

inline unsigned __float_as_uint(float value) { return std::bit_cast<unsigned>(value); }
inline float __int_as_float(int bits) { return std::bit_cast<float>(bits); }
inline float __uint_as_float(unsigned bits) { return std::bit_cast<float>(bits); }

// These are exact here, and approximate on a GPU.
inline float __fdividef(float a, float b) { return a / b; }
inline float rsqrtf(float value) { return 1 / sqrtf(value); }
