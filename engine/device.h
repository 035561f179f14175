// A device is the CPU, or one stream of a GPU. It holds tensors and runs ops.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "kernels/cuda/runtime.h"

namespace acerlab {

using kernels::Kernels;

class Device {
 public:
  static Device cpu() { return {}; }
  /// Throws InputError, with the reason, if there is no such GPU.
  static Device cuda(int index = 0);
  static int gpus();
  /// Returns the reason why no GPU is usable, or an empty string if one is.
  static std::string why_no_cuda();

  bool is_cuda() const { return index_ >= 0; }
  int index() const { return index_; }
  /// Returns a name such as "cpu" or "cuda:0".
  std::string name() const;
  /// Returns a description such as "AMD EPYC, AVX-512" or "NVIDIA H100".
  std::string hardware() const;

  /// Returns a GPU's free bytes, or the host's total bytes capped by the process's cgroup and rlimits.
  std::size_t memory() const;
  /// Returns why this GPU cannot run the kernels (say, the build has no code for it), or "" if it can.
  std::string unsupported_reason() const;
  /// Returns the GPU's UUID, which unlike its index is the same in every process.
  std::string identity() const;

  /// Returns which set of GPU kernels, plain or tuned (docs/kernels.md), ops may use. The CPU ignores it.
  Kernels kernels() const { return kernels_; }
  Device with_kernels(Kernels choice) const;

  /// Makes this GPU current on the calling thread, and returns its stream.
  kernels::Stream stream() const;
  void synchronize() const;

  bool operator==(const Device& other) const { return index_ == other.index_ && stream_ == other.stream_; }

 private:
  friend class OwnStream;

  int index_ = -1;
  Kernels kernels_ = Kernels::kTuned;
  void* stream_ = nullptr;  // null for the GPU's main stream
};

/// An exclusively owned CUDA stream, whose work overlaps that of the GPU's other streams.
class OwnStream {
 public:
  using Priority = kernels::cuda::Priority;
  explicit OwnStream(Device device, Priority priority = Priority::kNormal);
  /// Returns the GPU bound to this stream. It compares unequal to the same GPU on other streams, so no op can
  /// mix their tensors. A CPU device is returned unchanged.
  Device device() const { return device_; }

 private:
  Device device_;
  std::shared_ptr<void> lease_;
};

}  // namespace acerlab
