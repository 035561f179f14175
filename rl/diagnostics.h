// Statistics of each learner's updates, for debugging a run. docs/acer.md defines them under "Diagnostics".
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "rl/update.h"

namespace acerlab::rl {

/// Means over updates, in the order of kDiagnosticNames. An entry that the algorithm lacks is NaN.
using Diagnostics = std::array<double, 6>;
inline constexpr std::array kDiagnosticNames{"critic_loss", "entropy",      "divergence",
                                             "truncated",   "trust_region", "gradient_norm"};
inline constexpr Diagnostics kNoDiagnostics{NAN, NAN, NAN, NAN, NAN, NAN};

/// An algorithm's update may call this once. Otherwise only the gradient's norm is reported.
inline void diagnose(const UpdateInputs& inputs, const Intermediates& values) {
  inputs.intermediates = values;
}

/// Accumulates the diagnostics of several learners in device memory.
class DiagnosticSums {
 public:
  DiagnosticSums(Device device, int learners);

  /// Launches one op that adds the diagnostics of an update.
  void add(const UpdateInputs& inputs, const Descent& result) const;
  /// Returns each learner's means since the last `clear`. Waits for the device.
  std::vector<Diagnostics> means() const;
  void clear() const;

  DiagnosticSums copied_to(Device device) const;
  const Tensor& tensor() const { return sums_; }

 private:
  Tensor sums_;
};

}  // namespace acerlab::rl
