// How a learner's updates have gone: what to look at when a run fails.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "rl/update.h"

namespace acerlab::rl {

/// Means over updates, in the order of kDiagnosticNames. One that the algorithm does not have is NaN.
using Diagnostics = std::array<double, 6>;
inline constexpr std::array kDiagnosticNames{"critic_loss", "entropy",      "divergence",
                                             "truncated",   "trust_region", "gradient_norm"};
inline constexpr Diagnostics kNoDiagnostics{NAN, NAN, NAN, NAN, NAN, NAN};

/// An algorithm's `descent` may call this once, to have more diagnostics than the gradient's norm.
inline void diagnose(const UpdateInputs& inputs, const Intermediates& values) {
  inputs.intermediates = values;
}

/// The sums of a population, on its device.
class DiagnosticSums {
 public:
  DiagnosticSums(Device device, int learners);

  /// Launches one op that adds the diagnostics of an update.
  void add(const UpdateInputs& inputs, const Descent& result) const;
  /// For each learner, since the last `clear`. It waits for the device.
  std::vector<Diagnostics> means() const;
  void clear() const;

  DiagnosticSums copied_to(Device device) const;
  const Tensor& tensor() const { return sums_; }

 private:
  Tensor sums_;
};

}  // namespace acerlab::rl
