// MinAtar's Breakout (Young and Tian 2019). A paddle on the bottom row keeps a ball bouncing among three rows
// of bricks. A brick earns 1, and the game ends when the ball passes the paddle.
#pragma once

#include <algorithm>

#include "worlds/world.h"

namespace minatar {
using namespace acerlab::worlds;  // NOLINT(google-build-using-namespace)

struct Breakout {
  enum Choice { kWait, kLeft, kRight };
  enum Channel { kPaddle, kBall, kTrail, kBrick, kChannels };
  static constexpr int kShape[] = {10, 10, kChannels};
  static constexpr int kObservations = 100 * kChannels, kMostNonzero = 33, kActions = 3, kMaxSteps = 2500;
  static constexpr std::uint32_t kWall = (1U << 30U) - 1;

  void constants(Constants& each) { each("stickiness", stickiness, 0, 1); }

  ACERLAB_HD void reset(Rng& rng) {
    dx = rng.chance(0.5F) ? 1 : -1;
    x = trail_x = dx > 0 ? 0 : 9;
  }

  ACERLAB_HD Outcome step(int asked, Rng& rng) {
    if (!rng.chance(stickiness)) action = asked;
    paddle = std::clamp(paddle + (action == kRight ? 1 : action == kLeft ? -1 : 0), 0, 9);
    trail_x = x;
    trail_y = y;
    x = std::clamp(x + dx, 0, 9);
    y = std::max(y + dy, 0);
    if (x == trail_x) dx = -dx;
    if (y == trail_y) dy = -dy;

    // A ball that meets a second brick right after the first passes through it.
    const std::uint32_t brick = y >= 1 && y <= 3 ? bricks & 1U << (10 * (y - 1) + x) : 0;
    const bool breaks = brick != 0 && !is_among_bricks;
    is_among_bricks = brick != 0;
    if (breaks) bricks ^= brick;
    if (y == 9) {
      if (bricks == 0) bricks = kWall;
      if (paddle != trail_x && paddle != x) return {0, true};
      if (paddle != trail_x) dx = -dx;  // the paddle's corner sends the ball back the way it came
    }
    if (breaks || y == 9) {
      y = trail_y;
      dy = -dy;
    }
    return {breaks};
  }

  ACERLAB_HD void observe(Observer& out) const {
    out.set((90 + paddle) * kChannels + kPaddle);
    out.set((10 * y + x) * kChannels + kBall);
    out.set((10 * trail_y + trail_x) * kChannels + kTrail);
    for (int place = 0; place < 30; ++place) {
      if ((bricks >> place & 1U) != 0) out.set((10 + place) * kChannels + kBrick);
    }
  }

  float stickiness = 0.1F;  ///< the chance that the last action is taken again in place of the new one
  int action = kWait;
  int paddle = 4;
  int x = 0, y = 3, dx = 1, dy = 1, trail_x = 0, trail_y = 3;
  std::uint32_t bricks = kWall;  ///< a bit for each place in rows 1 to 3
  bool is_among_bricks = false;
};

}  // namespace minatar

ACERLAB_WORLD(minatar::Breakout)
