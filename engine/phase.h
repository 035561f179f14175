// Naming a stretch of launches, for the profiler and for Nsight.
#pragma once

#include <optional>

#include "kernels/cuda/runtime.h"
#include "kernels/probe.h"

namespace acerlab {

/// The rest of its scope is this phase, unless it lies within another. A recording remembers each launch's.
class Phase {
 public:
  /// `name` is a literal, or null for no phase.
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
