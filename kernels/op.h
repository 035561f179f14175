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
///
/// For the profiler an op may also have `Work work(auto& meter) const`, which is called after it has run.
/// engine/work_meter.h has the meter, which measures the live part of views.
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

/// The least that an op must do for its live rows, counted from its definition and not from its kernel.
struct Work {
  double flops = 0;  ///< a multiply-add is two; a comparison, a division, exp, log or a root is one
  double bytes = 0;  ///< each input read once and each output written once, with no padding or workspace

  Work& operator+=(const Work& other) { return *this = {flops + other.flops, bytes + other.bytes}; }
};
inline constexpr double kSoftmaxFlops = 5;  ///< for each column of a masked softmax

ACERLAB_HD constexpr int ceil_div(int count, int unit) { return (count + unit - 1) / unit; }
ACERLAB_HD constexpr int round_up(int count, int unit) { return ceil_div(count, unit) * unit; }

}  // namespace acerlab::kernels
