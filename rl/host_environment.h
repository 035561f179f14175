// Environments written as plain CPU code. rl/environment.h explains cells, payloads and segments.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "rl/environment.h"

namespace acerlab::rl {

struct StepResult {
  std::vector<float> observation;  ///< one number per cell
  std::vector<bool> mask;          ///< whether each action is allowed; empty if all are
  Outcome outcome{};               ///< of the step that produced this observation
};

/// Plays one episode at a time, like a Gymnasium environment.
class World {
 public:
  virtual ~World() = default;
  /// Starts an episode, whose random draws depend on `seed` alone.
  virtual StepResult reset(std::uint32_t seed) = 0;
  /// Called only while the episode is running.
  virtual StepResult step(int action) = 0;
  /// Steps with a full action. Override this if the world has payload slots.
  virtual StepResult take(Action action) { return step(action.summary); }
};

/// Steps several episodes as one batch, like a Gymnasium vector environment. After an episode ends, its row's
/// next step ignores the action and starts a new episode. Each action is allowed by its row's latest mask.
class VectorWorld {
 public:
  virtual ~VectorWorld() = default;
  virtual std::vector<StepResult> reset(std::uint32_t seed) = 0;
  virtual std::vector<StepResult> step(std::span<const Action> actions) = 0;
};

/// Creates one World per parallel episode. Several threads may call the Maker at once, but each World is used
/// by one thread at a time. Playing throws InputError if a result does not match the spaces or is not finite.
class HostEnvironment : public Environment {
 public:
  using Maker = std::function<std::unique_ptr<World>()>;

  using VectorMaker = std::function<std::unique_ptr<VectorWorld>()>;

  /// If `spaces.has_payload` is empty and there are payload slots, every action takes a payload.
  /// `spaces.max_cells` defaults to the number of cells.
  HostEnvironment(Spaces spaces, Maker make);
  /// Each VectorWorld runs `width` episodes. Training must use segments, a multiple of `width` per step.
  HostEnvironment(Spaces spaces, VectorMaker make, int width);

  /// Returns 0 unless this is a vector environment.
  int width() const { return width_; }
  /// Returns a copy with Spaces::segment set.
  HostEnvironment in_segments(int steps) const;
  /// Returns a copy with Spaces::shifts and Spaces::scales set. Each list has one entry per cell, a single
  /// entry for all cells, or none to leave the cells unchanged.
  HostEnvironment scaled(std::vector<float> shifts, std::vector<float> scales) const;

  const Spaces& spaces() const override { return spaces_; }
  bool recordable() const override { return false; }
  std::unique_ptr<Episodes> open(Device device, int learners, int episodes) const override;

  /// Optional lower and upper bounds on each cell's raw value, which may be infinite.
  std::vector<double> lows, highs;
  /// Optional settings that distinguish this environment from others of its name, as "KEY=VALUE; KEY=VALUE".
  std::string arguments;

 private:
  Spaces spaces_;
  Maker make_;
  VectorMaker make_vector_;
  int width_ = 0;
};

}  // namespace acerlab::rl
