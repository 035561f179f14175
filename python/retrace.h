// The engine's Retrace op on plain arrays, for acerlab.retrace.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "app/command.h"

namespace acerlab::python {

/// Row-major [segments, steps], but for the last two, which are [segments].
struct Rollouts {
  std::span<const float> rewards, q_taken, values, ratios, pi_taken;
  std::span<const float> bootstrap;  ///< the value of the state after a segment's last step
  std::span<const std::int64_t> lengths;
};

/// The targets, as `rewards` and with 0 past a segment's length. `flags` are `trace`, `discount` and
/// `trace-lambda`.
std::vector<float> retrace(const Rollouts& rollouts, const app::Arguments& flags);

}  // namespace acerlab::python
