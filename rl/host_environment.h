// The short way to an environment of your own: plain code that plays one episode at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "rl/environment.h"

namespace acerlab::rl {

/// What an agent learns from a reset or a step.
struct StepResult {
  std::vector<float> observation;  ///< a number for each cell
  std::vector<bool> mask;          ///< whether each action is allowed; empty if all are
  Outcome outcome{};               ///< of the step that led here
};

/// One episode at a time, as a Gymnasium environment plays it.
class World : public compat::WorldAliases {
 public:
  virtual ~World() = default;
  /// Starts an episode, whose random draws depend on `seed` alone.
  virtual StepResult reset(std::uint32_t seed) = 0;
  /// Is called only while the episode runs.
  virtual StepResult step(int action) = 0;
};

/// Makes a world for each episode that is played side by side. Several threads may ask for one at once, but
/// only one uses it at a time. A result that does not fit the spaces, or is not finite, is an InputError.
class HostEnvironment : public Environment {
 public:
  using Maker = std::function<std::unique_ptr<World>()>;

  /// There are no payloads, so `has_payload` may be left out. So may `max_cells`, if any cell can be in use.
  HostEnvironment(Spaces spaces, Maker make);

  const Spaces& spaces() const override { return spaces_; }
  bool recordable() const override { return false; }
  std::unique_ptr<Episodes> open(Device device, int learners, int episodes) const override;

 private:
  Spaces spaces_;
  Maker make_;
};

}  // namespace acerlab::rl
