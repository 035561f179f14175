// The short way to an environment of your own: plain code that plays one episode at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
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
class World {
 public:
  virtual ~World() = default;
  /// Starts an episode, whose random draws depend on `seed` alone.
  virtual StepResult reset(std::uint32_t seed) = 0;
  /// Is called only while the episode runs.
  virtual StepResult step(int action) = 0;
  /// The same with a payload, for a world that has payload slots.
  virtual StepResult take(Action action) { return step(action.summary); }
};

/// Several episodes that step as one batch, as a Gymnasium vector environment plays them. After an episode's
/// last step, the next ignores its action and begins another. Each row's action is one that its last mask
/// allows.
class VectorWorld {
 public:
  virtual ~VectorWorld() = default;
  virtual std::vector<StepResult> reset(std::uint32_t seed) = 0;
  virtual std::vector<StepResult> step(std::span<const Action> actions) = 0;
};

/// Makes a world for each episode that is played side by side. Several threads may ask for one at once, but
/// only one uses it at a time. A result that does not fit the spaces, or is not finite, is an InputError.
class HostEnvironment : public Environment {
 public:
  using Maker = std::function<std::unique_ptr<World>()>;

  using VectorMaker = std::function<std::unique_ptr<VectorWorld>()>;

  /// Without `has_payload`, every action takes a payload if there are payload slots. `max_cells` may be left
  /// out too, if any cell can be in use.
  HostEnvironment(Spaces spaces, Maker make);
  /// Each of its worlds has `width` episodes. Training needs segments, and a multiple of `width` of them a
  /// step.
  HostEnvironment(Spaces spaces, VectorMaker make, int width);

  /// 0 unless it is a vector environment.
  int width() const { return width_; }
  /// The same with Spaces::segment.
  HostEnvironment in_segments(int steps) const;
  /// The same with Spaces::shifts and Spaces::scales. Each list has one entry for all cells, or one for each,
  /// or none to leave the cells as they are.
  HostEnvironment scaled(std::vector<float> shifts, std::vector<float> scales) const;

  const Spaces& spaces() const override { return spaces_; }
  bool recordable() const override { return false; }
  std::unique_ptr<Episodes> open(Device device, int learners, int episodes) const override;

  /// Optional: the least and the greatest raw value of each cell, which may be infinite.
  std::vector<float> lows, highs;
  /// Optional: all that tells it from other environments of its name, as "KEY=VALUE; KEY=VALUE".
  std::string arguments;

 private:
  Spaces spaces_;
  Maker make_;
  VectorMaker make_vector_;
  int width_ = 0;
};

}  // namespace acerlab::rl
