// The instructions that the kernels have as inline PTX, after the PTX manual.
#pragma once

#include <bit>
#include <cstdint>

#include "device_functions.h"

namespace acerlab::emulator {

/// `barrier.sync id, threads`. A warp counts as 32 threads once all that it has have arrived.
[[nodiscard]] Handover arrive_at_named(int id, int threads);
__forceinline__ void named_barrier(int id, int threads) { arrive_at_named(id, threads)(); }

/// `cp.async.cg.shared.global` of 16 bytes, of which those past `bytes` are zeros and are not read. The copy
/// happens when it is awaited, and not before.
void queue_copy(void* shared, const void* global, int bytes);
inline void cp_async(void* shared, const void* global, int bytes) {
  queue_copy(shared, global, bytes);
  // A read in the kernel's own code, where the sanitizers and tests/traffic see it.
  if (bytes > 0) static_cast<const volatile char*>(global)[bytes - 1];
}
void cp_async_wait_all();

/// One half of `cvt.rn.bf16x2.f32`: to the nearest, and in a tie to the even.
inline unsigned to_bf16(float value) {
  const auto bits = std::bit_cast<unsigned>(value);
  return isnan(value) ? 0x7fffU : (bits + 0x7fffU + (bits >> 16U & 1U)) >> 16U;
}

/// One lane's registers in d += a·b.
struct MmaOperands {
  unsigned a[4], b[2];
  float* d;  ///< four sums
};

/// `mma.sync.aligned`: m16n8k8 of TF32, or m16n8k16 of bfloat16.
__forceinline__ void mma(Collective kind, MmaOperands operands) {
  meet_warp(kind, ~0U, std::bit_cast<std::uintptr_t>(&operands));
}

}  // namespace acerlab::emulator
