#include "rl/diagnostics.h"

#include <utility>

#include "engine/ops.h"
#include "engine/recording.h"
#include "kernels/diagnostics.h"

namespace acerlab::rl {
namespace {

using kernels::AddDiagnostics;

/// Of the update that this thread is making. Released programs take UpdateInputs and Descent apart by
/// position, so neither can gain a field for them.
thread_local Findings* open_findings = nullptr;

struct FindingsScope {
  explicit FindingsScope(Findings& findings) : outer(std::exchange(open_findings, &findings)) {}
  FindingsScope(const FindingsScope&) = delete;
  FindingsScope& operator=(const FindingsScope&) = delete;
  ~FindingsScope() { open_findings = outer; }

  Findings* outer;
};

}  // namespace

void diagnose(const Findings& findings) {
  if (open_findings != nullptr) *open_findings = findings;
}

DiagnosticSums::DiagnosticSums(Device device, int learners)
    : sums_(Tensor::filled(device, {learners, AddDiagnostics::kShares, kernels::kDiagnosticSums}, 0.0F)) {}

Descent DiagnosticSums::add(Descent (*descent)(const UpdateInputs&), const UpdateInputs& inputs) const {
  Findings found;
  const FindingsScope scope(found);
  Descent result = descent(inputs);
  const auto& [gradient, correction, scale] = result.direction;
  const Batch& batch = inputs.batch;
  const Check check(AddDiagnostics::kName, batch.mask);
  for (const Heads* const heads : {&found.heads, &found.average}) {
    if (heads->policy) heads->check(check, inputs.model.space(), batch.rows(), false);
  }
  for (const Tensor& column : {found.q_taken, found.ratio, found.q_taken ? result.targets : Tensor()}) {
    if (column) check.is("a finding", column, batch.rows());
  }
  const Tensor direction = gradient.strides()[kCols] == 1 ? gradient : contiguous(gradient);
  launch(sums_.device(),
         AddDiagnostics{inputs.model.space().view(), inputs.scalars.in<AcerScalars>(), found.heads.in(),
                        found.average.in(), batch.mask.in(), batch.turns.in<Turn>(), found.q_taken.in(),
                        result.targets.in(), found.ratio.in(), result.trust_scale.in(), direction.in(),
                        correction.in(), scale.in(), sums_.out()});
  return result;
}

std::vector<Diagnostics> DiagnosticSums::means() const {
  using enum kernels::DiagnosticSum;
  const std::vector<float> all = sums_.to_host();
  std::vector<Diagnostics> found;
  for (auto next = all.begin(); next != all.end();) {
    std::array<double, kDiagnosticSums> total{};
    for (int i = 0; i < AddDiagnostics::kShares * kDiagnosticSums; ++i)
      total.at(i % kDiagnosticSums) += *next++;
    const double turns = total[kSampledTurns];
    const double updates = total[kSampledUpdates] / AddDiagnostics::kShares;
    found.push_back({total[kSquaredErrors] / turns, total[kEntropies] / turns, total[kDivergences] / turns,
                     total[kTruncatedRatios] / turns, total[kTrustBites] / total[kTrustSteps],
                     std::sqrt(total[kSquaredNorms] / updates)});
    for (double& mean : found.back()) mean = std::isfinite(mean) ? static_cast<float>(mean) : NAN;
  }
  return found;
}

void DiagnosticSums::clear() const { fill(sums_, 0); }

DiagnosticSums DiagnosticSums::copied_to(Device device) const {
  DiagnosticSums copy = *this;
  copy.sums_ = sums_.copied_to(device);
  return copy;
}

}  // namespace acerlab::rl
