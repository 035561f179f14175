// MinAtar's Freeway (Young and Tian 2019). A chicken crosses eight lanes of cars, and a car that hits it
// sends it back. A crossing earns 1, and gives every car a new speed. The game ends only with its time.
#pragma once

#include <algorithm>

#include "worlds/world.h"

namespace minatar {
using namespace acerlab::worlds;  // NOLINT(google-build-using-namespace)

struct Freeway {
  enum Choice { kWait, kUp, kDown };
  /// Five channels from kTrail on show the place behind each car, by how long it pauses between moves.
  enum Channel { kChicken, kCar, kTrail, kChannels = kTrail + 5 };
  static constexpr int kShape[] = {10, 10, kChannels};
  static constexpr int kObservations = 100 * kChannels, kMostNonzero = 17, kActions = 3, kMaxSteps = 2501;
  static constexpr int kLanes = 8, kColumn = 4, kKerb = 9, kRest = 3;

  struct Car {
    int x = 0, dx = 1, pause = 1, until_move = 1;
  };

  void constants(Constants& each) { each("stickiness", stickiness, 0, 1); }

  ACERLAB_HD void reset(Rng& rng) { change_speeds(rng); }

  ACERLAB_HD Outcome step(int asked, Rng& rng) {
    if (!rng.chance(stickiness)) action = asked;
    if (action != kWait && until_move == 0) {
      y = std::min(y + (action == kUp ? -1 : 1), 9);
      until_move = kRest;
    }
    until_move = std::max(until_move - 1, 0);
    const bool has_crossed = y == 0;
    if (has_crossed) {
      change_speeds(rng);
      y = kKerb;
    }
    for (int row = 1; row <= kLanes; ++row) {
      Car& car = cars[row - 1];
      const int before = car.x;
      if (car.until_move-- == 0) {
        car.x = (car.x + car.dx + 10) % 10;
        car.until_move = car.pause;
      }
      if (y == row && (before == kColumn || car.x == kColumn)) y = kKerb;
    }
    return {has_crossed};
  }

  ACERLAB_HD void observe(Observer& out) const {
    out.set((10 * y + kColumn) * kChannels + kChicken);
    for (int row = 1; row <= kLanes; ++row) {
      const Car& car = cars[row - 1];
      out.set((10 * row + car.x) * kChannels + kCar);
      out.set((10 * row + (car.x - car.dx + 10) % 10) * kChannels + kTrail + car.pause - 1);
    }
  }

  ACERLAB_HD void change_speeds(Rng& rng) {
    for (Car& car : cars) car.until_move = car.pause = 1 + rng.below(5);
    for (Car& car : cars) car.dx = rng.chance(0.5F) ? -1 : 1;
  }

  float stickiness = 0.1F;  ///< the chance that the last action is taken again in place of the new one
  int action = kWait;
  int y = kKerb, until_move = kRest;
  Car cars[kLanes];
};

}  // namespace minatar

ACERLAB_WORLD(minatar::Freeway)
