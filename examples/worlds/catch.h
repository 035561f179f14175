// A basket on the bottom row must get under a falling fruit, which the wind may blow aside.
#pragma once

#include "worlds/world.h"

using namespace acerlab::worlds;  // NOLINT(google-*): a world's header is compiled by itself

struct Catch {
  static constexpr int kSize = 8;
  static constexpr int kObservations = kSize * kSize + kSize, kActions = 3, kMaxSteps = 100;

  void constants(Constants& each) { each("wind", wind, 0, 1); }

  ACERLAB_HD void reset(Rng& rng) { x = rng.below(kSize); }

  ACERLAB_HD Outcome step(int action, Rng& rng) {
    basket += action - 1;
    if (++y < kSize) {
      if (x > 0 && y < kSize / 2 && rng.chance(wind)) --x;
      return {0};
    }
    if (basket != x) return {0, true};  // a reward, and whether the episode is over
    y = 0;
    reset(rng);
    return {1};
  }

  ACERLAB_HD void observe(Observer& out) const {
    out.set(y * kSize + x);
    out.set(kSize * kSize + basket);
    if (basket == 0) out.forbid(0);
    if (basket == kSize - 1) out.forbid(2);
  }

  float wind = 0.2F;
  int x = 0, y = 0, basket = kSize / 2;
};
ACERLAB_WORLD(Catch)
