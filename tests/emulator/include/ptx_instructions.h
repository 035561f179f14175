// Emulates the instructions that the kernels write as inline PTX, following the PTX manual.
#pragma once

#include <bit>
#include <cstdint>

#include "device_functions.h"

namespace acerlab::emulator {

/// Emulates `barrier.sync id, threads`. Even a partial warp counts as 32 threads once all of it has arrived.
[[nodiscard]] Handover arrive_at_named(int id, int threads);
__forceinline__ void named_barrier(int id, int threads) { arrive_at_named(id, threads)(); }

/// Emulates a 16-byte `cp.async.cg.shared.global`, which reads `bytes` bytes and zero-fills the rest. The
/// copy happens only when it is awaited.
void queue_copy(void* shared, const void* global, int bytes);
inline void cp_async(void* shared, const void* global, int bytes) {
  queue_copy(shared, global, bytes);
  // Read the source from inlined kernel code too, so that the sanitizers and tests/traffic see the access.
  if (bytes > 0) static_cast<const volatile char*>(global)[bytes - 1];
}
void cp_async_wait_all();

/// Emulates one half of `cvt.rn.bf16x2.f32`, which rounds to nearest, ties to even.
inline unsigned to_bf16(float value) {
  const auto bits = std::bit_cast<unsigned>(value);
  return isnan(value) ? 0x7fffU : (bits + 0x7fffU + (bits >> 16U & 1U)) >> 16U;
}

/// One lane's registers in d += a·b.
struct MmaOperands {
  unsigned a[4], b[2];
  float* d;  ///< points to four accumulators
};

/// Emulates `mma.sync.aligned`: m16n8k8 for TF32, or m16n8k16 for bfloat16.
__forceinline__ void mma(Collective kind, MmaOperands operands) {
  meet_warp(kind, ~0U, std::bit_cast<std::uintptr_t>(&operands));
}

}  // namespace acerlab::emulator
