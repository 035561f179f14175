#include "rl/diagnostics.h"

#include "engine/ops.h"
#include "engine/recording.h"
#include "kernels/diagnostics.h"

namespace acerlab::rl {

using kernels::AddDiagnostics;

DiagnosticSums::DiagnosticSums(Device device, int learners)
    : sums_(Tensor::filled(device, {learners, AddDiagnostics::kShares, kernels::kDiagnosticSums}, 0.0F)) {}

void DiagnosticSums::add(const UpdateInputs& inputs, const Descent& result) const {
  const Intermediates& found = inputs.intermediates;
  const auto& [gradient, correction, scale] = result.direction;
  const Batch& batch = inputs.batch;
  const Check check(AddDiagnostics::kName, batch.mask);
  for (const Heads* const heads : {&found.heads, &found.average}) {
    if (heads->policy) heads->check(check, inputs.model.space(), batch.rows(), false);
  }
  for (const Tensor& column : {found.q_taken, found.ratio, found.q_taken ? result.targets : Tensor()}) {
    if (column) check.is("a diagnosed value", column, batch.rows());
  }
  const Tensor direction = gradient.strides()[kCols] == 1 ? gradient : contiguous(gradient);
  launch(sums_.device(),
         AddDiagnostics{inputs.model.space().view(), inputs.scalars.in<AcerScalars>(), found.heads.in(),
                        found.average.in(), batch.mask.in(), batch.turns.in<Turn>(), found.q_taken.in(),
                        result.targets.in(), found.ratio.in(), result.trust_scale.in(), direction.in(),
                        correction.in(), scale.in(), sums_.out()});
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
                     total[kTruncatedRatios] / turns, total[kTrustActive] / total[kTrustChecks],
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
