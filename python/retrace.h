// The engine's Retrace op on plain arrays, for acerlab.retrace.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "engine/acer.h"
#include "engine/error.h"
#include "lab/settings/config.h"
#include "lab/settings/value.h"

namespace acerlab::python {

/// Row-major [segments, steps], but for the last two, which are [segments].
struct Rollouts {
  std::span<const float> rewards, q_taken, values, ratios, pi_taken;
  std::span<const float> bootstrap;  ///< the value of the state after a segment's last step
  std::span<const std::int64_t> lengths;
};

/// The targets, as `rewards` and with 0 past a segment's length. The settings are `trace`, `discount` and
/// `trace-lambda`.
inline std::vector<float> retrace(const Rollouts& rollouts, const lab::Settings& settings) {
  const lab::Config config = lab::configure(settings);
  AcerScalars scalars = config.learner_settings().front().acer;
  scalars.reward_scale = 1;

  const auto& [rewards, q_taken, values, ratios, pi_taken, bootstrap, lengths] = rollouts;
  if (rewards.empty()) return {};
  if (rewards.size() > std::numeric_limits<int>::max() / 2)
    throw InputError("{} steps are too many for one call", rewards.size());
  const std::size_t size = rewards.size();
  if (q_taken.size() != size || values.size() != size || ratios.size() != size || pi_taken.size() != size ||
      lengths.empty() || bootstrap.size() != lengths.size() || size % lengths.size() != 0) {
    throw InputError("the arrays differ in size");
  }
  const auto steps = static_cast<std::int64_t>(size / lengths.size());

  // Each segment gets one more row, in which nothing was done, for its bootstrap value.
  std::vector<Segment> segments;
  std::vector<Turn> turns;
  std::vector<Assessment> assessments;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] < 0 || lengths[i] > steps)
      throw InputError("a length cannot be {}; give one from 0 to {}", lengths[i], steps);
    const int begin = static_cast<int>(turns.size());
    for (std::size_t at = i * steps; at < i * steps + lengths[i]; ++at) {
      turns.push_back({.reward = rewards[at], .acted = 1});
      assessments.push_back({values[at], q_taken[at], pi_taken[at], ratios[at]});
    }
    turns.push_back({.acted = 0});
    assessments.push_back({.value = bootstrap[i]});
    segments.push_back({begin, static_cast<int>(turns.size())});
  }

  const auto column = [](const auto& items) {
    return Tensor::from_host(Device::cpu(), {static_cast<int>(items.size()), 1}, items);
  };
  Batch batch;
  batch.turns = column(turns);
  batch.segments = column(segments);
  const Tensor assessed = column(assessments);
  const std::vector<float> packed =
      acerlab::retrace(config.training.trace, column(std::vector{scalars}), batch,
                       {.value = assessed.field(&Assessment::value),
                        .q_taken = assessed.field(&Assessment::q_taken),
                        .pi_taken = assessed.field(&Assessment::pi_taken),
                        .ratio = assessed.field(&Assessment::ratio)})
          .to_host();
  std::vector<float> targets(size);
  for (std::size_t i = 0; i < lengths.size(); ++i)
    std::copy_n(&packed[segments[i].begin], lengths[i], &targets[i * steps]);
  return targets;
}

}  // namespace acerlab::python
