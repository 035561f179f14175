#include "bench/agreement.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "bench/updates.h"

namespace acerlab::bench {
namespace {

// The looser tolerances allow for cancellation. The trust-region scale is a difference of large sums. Adam
// moves a weight by about the learning rate however small its gradient, so rounding can flip a few steps.
constexpr std::array<std::pair<const char*, double>, 5> kTolerances{
    {{"q_ret", 1e-4}, {"trust_scale", 1e-3}, {"gradient", 2e-4}, {"params", 2e-2}, {"average", 2e-2}}};
constexpr double kLeastNorm = 1e-9;

double error_of(const std::string& group, const ArrayFile& start, const ArrayFile& expected,
                const ArrayFile& actual) {
  double miss = 0;
  double size = 0;
  for (const std::string& name : expected.names()) {
    if (name.substr(0, name.find('.')) != group) continue;
    const ArrayFile::Sizes& sizes = expected.sizes(name);
    if (!actual.has(name) || actual.sizes(name) != sizes) return std::numeric_limits<double>::infinity();
    const std::vector<float> right = expected.get(name, sizes);
    const std::vector<float> found = actual.get(name, sizes);
    const std::vector<float> from =
        start.has(name) ? start.get(name, sizes) : std::vector<float>(right.size());
    for (std::size_t i = 0; i < right.size(); ++i) {
      miss += std::pow(double{found[i]} - right[i], 2);
      size += std::pow(double{right[i]} - from[i], 2);
    }
  }
  return std::sqrt(miss) / std::max(std::sqrt(size), kLeastNorm);
}

}  // namespace

std::vector<Error> errors(const Workload& workload, const ArrayFile& expected, const ArrayFile& actual) {
  const rl::ActorCritic model(Device::cpu(), workload.spaces, workload.settings.architecture);
  ArrayFile start;
  model.parameters().store(workload.weights, "params.", start);
  model.parameters().store(workload.average, "average.", start);
  std::vector<Error> found;
  found.reserve(kTolerances.size());
  for (const auto& [group, tolerance] : kTolerances)
    found.push_back({group, error_of(group, start, expected, actual), tolerance});
  return found;
}

ReferenceResult::ReferenceResult(Device device, const Workload& workload) {
  const bool composed = !device.is_cuda() && workload.settings.algorithm == "acer";
  Workload other = workload;
  other.settings.algorithm = composed ? "acer-composed" : "acer";
  other.settings.recorded = false;
  source = fmt::format("the {} update on the CPU", composed ? "composed" : "fused");
  result = UpdateLoop(Device::cpu(), other).result();
}

double ReferenceResult::confirm(const Workload& workload, const ArrayFile& actual) const {
  const std::vector<Error> found = errors(workload, result, actual);
  if (const auto off = std::ranges::find_if_not(found, &Error::allowed); off != found.end())
    throw std::runtime_error(
        fmt::format("nothing was timed, since the answer is not that of {}: {} is off by {:.1e}, where "
                    "{:.0e} is allowed; "
                    "bench/peers/reference.py --check tells which is right",
                    source, off->group, off->error, off->tolerance));
  return std::ranges::find(found, "gradient", &Error::group)->error;
}

}  // namespace acerlab::bench
