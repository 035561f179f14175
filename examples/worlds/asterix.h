// MinAtar's Asterix (Young and Tian 2019). Treasures and enemies cross eight lanes, ever faster and more
// often. A treasure earns 1, and an enemy ends the game.
#pragma once

#include <algorithm>

#include "worlds/world.h"

namespace minatar {
using namespace acerlab::worlds;  // NOLINT(google-build-using-namespace)

struct Asterix {
  enum Choice { kWait, kLeft, kUp, kRight, kDown };
  enum Channel { kPlayer, kEnemy, kTrail, kTreasure, kChannels };
  static constexpr int kShape[] = {10, 10, kChannels};
  static constexpr int kObservations = 100 * kChannels, kMostNonzero = 17, kActions = 5, kMaxSteps = 2500;
  static constexpr int kLanes = 8, kLevelSteps = 102;

  struct Lane {
    int x = 0, dx = 0;  ///< `dx` is 0 while the lane is empty
    bool has_treasure = false;
  };

  void constants(Constants& each) {
    each("stickiness", stickiness, 0, 1);
    each("ramping", ramping);
  }

  ACERLAB_HD void reset(Rng& /*rng*/) {}

  ACERLAB_HD Outcome step(int asked, Rng& rng) {
    if (!rng.chance(stickiness)) action = asked;
    const int level = ramping ? steps / kLevelSteps : 0;
    ++steps;
    if (until_arrival == 0) {
      arrive(rng);
      until_arrival = std::max(10 - level, 1);
    }
    x = std::clamp(x + (action == kRight ? 1 : action == kLeft ? -1 : 0), 0, 9);
    y = std::clamp(y + (action == kDown ? 1 : action == kUp ? -1 : 0), 1, 8);

    Outcome outcome;
    meet(outcome);
    if (until_move == 0) {
      for (Lane& lane : lanes) {
        lane.x += lane.dx;
        if (lane.x < 0 || lane.x > 9) lane = {};
      }
      meet(outcome);
      until_move = std::max(5 - level / 2, 1);
    }
    --until_arrival;
    --until_move;
    return outcome;
  }

  ACERLAB_HD void observe(Observer& out) const {
    out.set((10 * y + x) * kChannels + kPlayer);
    for (int row = 1; row <= kLanes; ++row) {
      const Lane& lane = lanes[row - 1];
      if (lane.dx == 0) continue;
      out.set((10 * row + lane.x) * kChannels + (lane.has_treasure ? kTreasure : kEnemy));
      if (const int behind = lane.x - lane.dx; behind >= 0 && behind <= 9)
        out.set((10 * row + behind) * kChannels + kTrail);
    }
  }

  /// Something enters one of the empty lanes, from either side.
  ACERLAB_HD void arrive(Rng& rng) {
    const bool from_left = rng.chance(0.5F), is_treasure = rng.chance(1.0F / 3);
    int empty = 0;
    for (const Lane& lane : lanes) empty += lane.dx == 0 ? 1 : 0;
    int skipped = rng.below(empty);
    for (Lane& lane : lanes) {
      if (lane.dx == 0 && skipped-- == 0) lane = {from_left ? 0 : 9, from_left ? 1 : -1, is_treasure};
    }
  }

  ACERLAB_HD void meet(Outcome& outcome) {
    Lane& lane = lanes[y - 1];
    if (lane.dx == 0 || lane.x != x) return;
    if (lane.has_treasure) {
      outcome.reward += 1;
      lane = {};
    } else {
      outcome.done = true;
    }
  }

  float stickiness = 0.1F;  ///< the chance that the last action is taken again in place of the new one
  bool ramping = true;      ///< whether the game speeds up
  int action = kWait;
  int x = 5, y = 5;
  int steps = 0, until_arrival = 10, until_move = 5;
  Lane lanes[kLanes];
};

}  // namespace minatar

ACERLAB_WORLD(minatar::Asterix)
