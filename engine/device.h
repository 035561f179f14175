// Where tensors live and ops run.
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
  /// Why there is no GPU to use, or empty if there is one.
  static std::string why_no_cuda();

  bool is_cuda() const { return index_ >= 0; }
  int index() const { return index_; }
  /// "cpu" or "cuda:0".
  std::string name() const;
  /// The hardware, such as "AMD EPYC, AVX-512" or "NVIDIA H100".
  std::string hardware() const;

  /// The bytes that a GPU has free, or that the host has in all, within any limit of the process's cgroup.
  std::size_t memory() const;
  /// Why this GPU cannot run the kernels, as when the build has no code for it. Empty if it can.
  std::string unsupported_reason() const;
  /// The UUID that tells this GPU from every other, whatever number a process knows it by.
  std::string identity() const;

  /// Which kernels the ops on this GPU may run. The CPU has one set.
  Kernels kernels() const { return kernels_; }
  Device with_kernels(Kernels choice) const;

  /// Makes this GPU current on the calling thread, and gives its stream.
  kernels::Stream stream() const;
  /// Waits for all that has been launched on its stream.
  void synchronize() const;

  bool operator==(const Device& other) const { return index_ == other.index_ && stream_ == other.stream_; }

 private:
  friend class OwnStream;

  int index_ = -1;
  Kernels kernels_ = Kernels::kTuned;
  void* stream_ = nullptr;  // null for the GPU's main stream
};

/// A stream that nothing else uses, whose work overlaps that of the GPU's other streams.
class OwnStream {
 public:
  using Priority = kernels::cuda::Priority;
  explicit OwnStream(Device device, Priority priority = Priority::kNormal);
  /// The same GPU on this stream. It counts as another device, so no op can mix its tensors with those of
  /// other streams. The CPU stays as it is.
  Device device() const { return device_; }

 private:
  Device device_;
  std::shared_ptr<void> lease_;
};

}  // namespace acerlab
