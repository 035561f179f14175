#include "rl/diagnostics.h"

#include <algorithm>
#include "engine/autodiff.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "kernels/diagnostics.h"

namespace acerlab::rl {

using kernels::AddDiagnostics;

DiagnosticSums::DiagnosticSums(Device device, int learners, bool takes_reports)
    : sums_(Tensor::filled(device, {learners, AddDiagnostics::kShares, kernels::kDiagnosticSums}, 0.0F)) {
  constexpr int kMostReports = 31;
  if (takes_reports) reports_ = Tensor::filled(device, {learners, 1, 1 + kMostReports}, 0.0F);
}

void DiagnosticSums::add(const NamedTensors& reports) const {
  if (std::ssize(reports) >= reports_.cols())
    throw InputError("an update has {} reports, and may have {}", reports.size(), reports_.cols() - 1);
  std::vector<std::string> names;
  std::vector parts{Tensor::filled(reports_.device(), reports_.shape().with(kCols, 1), 1.0F)};
  for (const auto& [name, value] : reports) {
    const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
    if (name.empty() || !std::ranges::all_of(name, is_plain) ||
        std::ranges::count(kDiagnosticNames, name) + std::ranges::count(names, name) > 0)
      throw InputError(
          "a report cannot be called {:?}; give it a name of letters, digits and underscores that no "
          "diagnostic or other report has",
          name);
    names.push_back(name);
    parts.push_back(broadcast_to(stop_gradient(to_float(value)), parts.front().shape()));
  }
  if (names_->empty()) *names_ = names;
  if (*names_ != names) throw InputError("every update must make the same reports, in the same order");
  const Tensor sums = slice(reports_, kCols, 0, static_cast<int>(parts.size()));
  copy_into(sums, sums + concat(parts));
}

void DiagnosticSums::add(const UpdateInputs& inputs, const Descent& result) const {
  if (!result.reports.empty()) add(result.reports);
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
    found.push_back({{total[kSquaredErrors] / turns, total[kEntropies] / turns, total[kDivergences] / turns,
                      total[kTruncatedRatios] / turns, total[kTrustActive] / total[kTrustChecks],
                      std::sqrt(total[kSquaredNorms] / updates)}});
    for (double& mean : found.back()) mean = std::isfinite(mean) ? static_cast<float>(mean) : NAN;
  }
  const std::vector<float> reported = names_->empty() ? std::vector<float>() : reports_.to_host();
  for (std::size_t learner = 0; learner < found.size(); ++learner) {
    for (std::size_t i = learner * reports_.cols(), column = i; const std::string& name : *names_)
      found[learner].reports[name] = reported[++column] / reported[i];
  }
  return found;
}

void DiagnosticSums::clear() const {
  fill(sums_, 0);
  if (reports_) fill(reports_, 0);
}

DiagnosticSums DiagnosticSums::copied_to(Device device) const {
  DiagnosticSums copy = *this;
  copy.sums_ = sums_.copied_to(device);
  copy.reports_ = reports_.copied_to(device);
  return copy;
}

}  // namespace acerlab::rl
