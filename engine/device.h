// Where tensors live and ops run.
#pragma once

#include <cstddef>
#include <string>

#include "kernels/op.h"

namespace acerlab {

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

  /// The bytes that a GPU has free, or that the host has in all.
  std::size_t memory() const;

  /// Makes this GPU current on the calling thread, and gives its stream.
  kernels::Stream stream() const;
  /// Waits for all that has been launched.
  void synchronize() const;

  bool operator==(const Device&) const = default;

 private:
  int index_ = -1;
};

}  // namespace acerlab
