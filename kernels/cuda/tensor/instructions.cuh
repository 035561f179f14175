// Wrappers for the sm_80 PTX instructions that the tensor-core products need. For older architectures they
// compile to nothing, and no kernel that uses them is launched.
#pragma once

#include "kernels/cuda/launch.cuh"

namespace acerlab::kernels::cuda::tensor {

#ifdef __CUDACC__

#if __CUDA_ARCH__ >= 800
#define ACERLAB_PTX(...) asm __VA_ARGS__
#else
#define ACERLAB_PTX(...)
#endif

/// Pins a value in a register. The compiler would otherwise recompute an address at each use.
__device__ __forceinline__ unsigned in_register(unsigned value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// Emits one 16-byte store. The compiler splits a plain store in four when it loses track of the alignment.
__device__ __forceinline__ void store_global(float* to, float4 four) {
  asm volatile("st.global.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(to), "f"(four.x), "f"(four.y), "f"(four.z),
               "f"(four.w));
}

/// Issues 16-byte asynchronous copies from global to shared memory, at float offsets from two base addresses.
class AsyncCopy {
 public:
  __device__ __forceinline__ AsyncCopy(float* shared, const float* global)
      : to_(in_register(static_cast<unsigned>(__cvta_generic_to_shared(shared)))), from_(global) {
    asm volatile("" : "+l"(from_));  // pins the address, as `in_register` does
  }
  /// Queues a copy that reads only `bytes` bytes and fills the rest of the 16 with zeros.
  __device__ __forceinline__ void part(int to, int from, int bytes) const {
    ACERLAB_PTX(volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(to_ + 4 * to),
                         "l"(from_ + from), "r"(bytes)));
  }
  /// Copies all 16 bytes if `exists`, or else writes zeros. It takes a quarter of the instructions of `part`.
  __device__ __forceinline__ void whole(int to, int from, bool exists) const {
    ACERLAB_PTX(volatile(
        "{.reg .pred p; setp.eq.u32 p, %2, 0; cp.async.cg.shared.global.L2::128B [%0], [%1], 16, p;}" ::"r"(
            to_ + 4 * to),
        "l"(from_ + from), "r"(static_cast<unsigned>(exists))));
  }

 private:
  unsigned to_;
  const float* from_;
};

/// Waits for the copies that this thread has queued. Other threads see them after a barrier.
__device__ __forceinline__ void await_copies() { ACERLAB_PTX(volatile("cp.async.wait_all;" ::: "memory")); }

/// Rounds two floats to bfloat16 and packs them into one register.
__device__ __forceinline__ unsigned pack_bf16(float low, float high) {
  unsigned bits = 0;
  ACERLAB_PTX(("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low)));
  return bits;
}

// d += a·b for a whole warp, where d is 16 × 8. The depth is 8 in TF32 and 16 in bfloat16.
#define ACERLAB_MMA(name, variant)                                                                        \
  __device__ __forceinline__ void name(float(&d)[4], const unsigned(&a)[4], const unsigned(&b)[2]) {      \
    ACERLAB_PTX(("mma.sync.aligned." variant ".f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])                                         \
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1])));                    \
  }
ACERLAB_MMA(mma_tf32, "m16n8k8.row.col.f32.tf32.tf32")
ACERLAB_MMA(mma_bf16, "m16n8k16.row.col.f32.bf16.bf16")
#undef ACERLAB_MMA
#undef ACERLAB_PTX

#else  // versions for the CUDA emulator (docs/testing.md)

inline unsigned in_register(unsigned value) { return value; }
inline void store_global(float* to, float4 four) { *reinterpret_cast<float4*>(to) = four; }
struct AsyncCopy {
  void part(int to, int from, int bytes) const { emulator::cp_async(shared + to, global + from, bytes); }
  void whole(int to, int from, bool exists) const { part(to, from, exists ? 16 : 0); }
  float* shared;
  const float* global;
};
inline void await_copies() { emulator::cp_async_wait_all(); }
inline unsigned pack_bf16(float low, float high) {
  return emulator::to_bf16(low) | emulator::to_bf16(high) << 16U;
}
inline void mma_tf32(float (&d)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  emulator::mma(emulator::Collective::kMmaTf32, {{a[0], a[1], a[2], a[3]}, {b[0], b[1]}, d});
}
inline void mma_bf16(float (&d)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
  emulator::mma(emulator::Collective::kMmaBf16, {{a[0], a[1], a[2], a[3]}, {b[0], b[1]}, d});
}

#endif

}  // namespace acerlab::kernels::cuda::tensor
