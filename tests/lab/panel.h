// A world with every optional part: switches, a mask, dense observations, a shape, constants and success.
// The player must name the lit lamp, and copy two signals onto the switches.
#pragma once

#include "worlds/world.h"

struct Panel {
  static constexpr int kShape[] = {2, 3};
  static constexpr int kObservations = 6, kActions = 3, kSwitches = 2, kMaxSteps = 40;

  void constants(acerlab::worlds::Constants& each) {
    each("rounds", rounds, 1, 1000);
    each("prize", prize);
  }

  ACERLAB_HD void reset(acerlab::worlds::Rng& rng) {
    lamp = rng.below(3);
    for (float& signal : signals) signal = 2 * rng.uniform() - 1;
  }

  ACERLAB_HD acerlab::worlds::Outcome step(acerlab::worlds::Action action, acerlab::worlds::Rng& rng) {
    float right = action.choice == lamp ? 1 : 0;
    for (int i = 0; i < kSwitches; ++i) right += action.is_on(i) == (signals[i] > 0) ? 1 : 0;
    reset(rng);
    return {right * prize, --rounds == 0, right == 3};
  }

  ACERLAB_HD void observe(acerlab::worlds::Observer& out) const {
    for (int i = 2; i >= 0; --i) out.set(3 + i, signals[i]);
    out.set(lamp);
    out.forbid((lamp + 1) % 3);
  }

  int rounds = 5, lamp = 0;
  float prize = 1, signals[3] = {};
};
ACERLAB_WORLD(Panel)
