// Statistics of each learner's updates, for debugging a run. docs/acer.md defines them under "Diagnostics".
#pragma once

#include <array>
#include <cmath>
#include <map>
#include <memory>
#include <vector>

#include "rl/update.h"

namespace acerlab::rl {

/// Means over updates, in the order of kDiagnosticNames. An entry that the algorithm lacks is NaN.
struct Diagnostics : std::array<double, 6> {
  bool operator==(const Diagnostics&) const = default;

  std::map<std::string, double> reports;  ///< the means of Descent::reports
};
inline constexpr std::array kDiagnosticNames{"critic_loss", "entropy",      "divergence",
                                             "truncated",   "trust_region", "gradient_norm"};
inline const Diagnostics kNoDiagnostics{{NAN, NAN, NAN, NAN, NAN, NAN}};

/// An algorithm's update may call this once. Otherwise only the gradient's norm is reported.
inline void diagnose(const UpdateInputs& inputs, const Intermediates& values) {
  inputs.intermediates = values;
}

/// Accumulates the diagnostics of several learners in device memory.
class DiagnosticSums {
 public:
  DiagnosticSums(Device device, int learners, bool takes_reports = false);

  /// Launches one op that adds the diagnostics of an update.
  void add(const UpdateInputs& inputs, const Descent& result) const;
  /// Returns each learner's means since the last `clear`. Waits for the device.
  std::vector<Diagnostics> means() const;
  void clear() const;

  DiagnosticSums copied_to(Device device) const;
  const Tensor& tensor() const { return sums_; }
  const Tensor& reports() const { return reports_; }

 private:
  void add(const NamedTensors& reports) const;

  Tensor sums_;
  Tensor reports_;  // the number of updates, and then the sum of each report
  std::shared_ptr<std::vector<std::string>> names_ = std::make_shared<std::vector<std::string>>();
};

}  // namespace acerlab::rl
