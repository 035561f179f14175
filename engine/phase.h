// Names a sequence of kernel launches, for the built-in profiler and for Nsight.
#pragma once

#include <optional>

#include "kernels/cuda/runtime.h"
#include "kernels/probe.h"

namespace acerlab {

/// Labels the launches in its scope, including recorded ones. If phases nest, the outermost name is used.
class Phase {
 public:
  /// `name` must be a string literal, or null for no phase.
  explicit Phase(const char* name);
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
  ~Phase();

  static const char* current();

 private:
  bool outermost_;
  std::optional<kernels::Probe> probe_;
  std::optional<kernels::cuda::Range> range_;
};

}  // namespace acerlab
