// What every op shares. An op is a struct of arguments with one function a device.
#pragma once

/// Marks scalar code that the CPU and the GPU both run.
#ifdef __CUDACC__
#define ACERLAB_HD __host__ __device__
#else
#define ACERLAB_HD
#endif

// A build without nvcc has no CUDA functions to link, and no CUDA device to call them on.
#ifdef ACERLAB_NO_NVCC
#define ACERLAB_CUDA_LINKAGE [[gnu::weak]]
#else
#define ACERLAB_CUDA_LINKAGE
#endif

/// Makes the struct around it an op. `on_cpu` runs it. `on_cuda` queues it on the stream, and neither
/// allocates nor waits, so that it can be captured in a graph.
#define ACERLAB_OP(name)                     \
  static constexpr const char* kName = name; \
  void on_cpu() const;                       \
  ACERLAB_CUDA_LINKAGE void on_cuda(::acerlab::kernels::Stream stream) const;

namespace acerlab::kernels {

/// Which CUDA kernels an op may run (docs/kernels.md).
enum class Kernels {
  kTuned,  ///< the fastest that suit its shapes and the card
  kPlain,  ///< the simple ones, which suit every shape and card
};

/// A CUDA stream, without CUDA's headers.
struct Stream {
  bool tuned() const { return kernels == Kernels::kTuned; }

  void* handle = nullptr;
  int device = 0;
  Kernels kernels = Kernels::kTuned;
};

ACERLAB_HD constexpr int ceil_div(int count, int unit) { return (count + unit - 1) / unit; }
ACERLAB_HD constexpr int round_up(int count, int unit) { return ceil_div(count, unit) * unit; }

}  // namespace acerlab::kernels
