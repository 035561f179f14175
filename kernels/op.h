// Definitions shared by all ops. An op is a struct of arguments with one function per device that runs it.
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

/// Declares the enclosing struct to be an op. `on_cpu` runs it. `on_cuda` queues it on the stream, and
/// neither allocates nor waits, so that it can be captured in a CUDA graph.
///
/// An op may also define `Work work(auto& meter) const`, which the profiler calls after the op has run. The
/// meter (engine/work_meter.h) measures the rows of a view that are in use.
#define ACERLAB_OP(name)                     \
  static constexpr const char* kName = name; \
  void on_cpu() const;                       \
  ACERLAB_CUDA_LINKAGE void on_cuda(::acerlab::kernels::Stream stream) const;

namespace acerlab::kernels {

/// Which CUDA kernels an op may run (docs/kernels.md).
enum class Kernels {
  kTuned,  ///< the fastest ones that support the op's shapes and the GPU
  kPlain,  ///< the simple ones, which support every shape and GPU
};

/// A CUDA stream, without CUDA's headers.
struct Stream {
  bool tuned() const { return kernels == Kernels::kTuned; }

  void* handle = nullptr;
  int device = 0;
  Kernels kernels = Kernels::kTuned;
};

/// The minimum work of an op on the rows in use, counted from its definition rather than from its kernel.
struct Work {
  double flops = 0;  ///< a multiply-add is two; a comparison, a division, exp, log or a root is one
  double bytes = 0;  ///< each input read once and each output written once, with no padding or workspace

  Work& operator+=(const Work& other) { return *this = {flops + other.flops, bytes + other.bytes}; }
};
inline constexpr double kSoftmaxFlops = 5;  ///< FLOPs per column of a masked softmax

ACERLAB_HD constexpr int ceil_div(int count, int unit) { return (count + unit - 1) / unit; }
ACERLAB_HD constexpr int round_up(int count, int unit) { return ceil_div(count, unit) * unit; }

}  // namespace acerlab::kernels
