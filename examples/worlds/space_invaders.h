// MinAtar's Space Invaders (Young and Tian 2019). A cannon shoots at a block of aliens that marches from side
// to side and downwards, and shoots back. An alien earns 1, and a hit or a landing ends the game.
#pragma once

#include <algorithm>

#include "worlds/world.h"

namespace minatar {
using namespace acerlab::worlds;  // NOLINT(google-build-using-namespace)

struct SpaceInvaders {
  enum Choice { kWait, kLeft, kRight, kFire };
  enum Channel { kCannon, kAlien, kAlienLeft, kAlienRight, kShot, kBomb, kChannels };
  static constexpr int kShape[] = {10, 10, kChannels};
  static constexpr int kObservations = 100 * kChannels, kMostNonzero = 53, kActions = 4, kMaxSteps = 2500;
  static constexpr int kWave = 24, kReload = 5, kBombPause = 10, kLeastPause = 6;

  /// A row of the screen, with a bit for each column.
  struct Row {
    unsigned aliens = 0, shots = 0, bombs = 0;
  };

  void constants(Constants& each) {
    each("stickiness", stickiness, 0, 1);
    each("ramping", ramping);
  }

  ACERLAB_HD void reset(Rng& /*rng*/) { send_wave(); }

  ACERLAB_HD Outcome step(int asked, Rng& rng) {
    if (!rng.chance(stickiness)) action = asked;
    if (action == kFire && until_shot == 0) {
      rows[9].shots = 1U << x;
      until_shot = kReload;
    }
    until_shot = std::max(until_shot - 1, 0);
    x = std::clamp(x + (action == kRight ? 1 : action == kLeft ? -1 : 0), 0, 9);
    for (int y = 0; y < 10; ++y) rows[y].shots = y < 9 ? rows[y + 1].shots : 0;
    for (int y = 9; y >= 0; --y) rows[y].bombs = y > 0 ? rows[y - 1].bombs : 0;

    Outcome outcome(0, has(rows[9].bombs | rows[9].aliens, x));
    if (until_march-- == 0) {
      const bool has_landed = march();
      outcome.done = outcome.done || has_landed || has(rows[9].aliens, x);
      until_march = std::min(aliens, pause) - 1;
    }
    if (until_bomb-- == 0) {
      drop_bomb();
      until_bomb = kBombPause - 1;
    }
    for (Row& row : rows) {
      const unsigned hit = row.aliens & row.shots;  // a row never has two shots
      row.aliens ^= hit;
      row.shots ^= hit;
      aliens -= hit != 0 ? 1 : 0;
      outcome.reward += hit != 0 ? 1 : 0;
    }
    if (aliens == 0) {
      if (ramping && pause > kLeastPause) --pause;
      send_wave();
    }
    return outcome;
  }

  ACERLAB_HD void observe(Observer& out) const {
    out.set((90 + x) * kChannels + kCannon);
    for (int y = 0; y < 10; ++y) {
      const Row& row = rows[y];
      for (int column = 0; (row.aliens | row.shots | row.bombs) >> column != 0; ++column) {
        const int first = (10 * y + column) * kChannels;
        if (has(row.shots, column)) out.set(first + kShot);
        if (has(row.bombs, column)) out.set(first + kBomb);
        if (!has(row.aliens, column)) continue;
        out.set(first + kAlien);
        out.set(first + (goes_left ? kAlienLeft : kAlienRight));
      }
    }
  }

  ACERLAB_HD static bool has(unsigned bits, int column) { return (bits >> column & 1U) != 0; }

  ACERLAB_HD void send_wave() {
    for (int y = 0; y < 4; ++y) rows[y].aliens = 0b0011111100;
    aliens = kWave;
  }

  /// Moves the aliens sideways, or at a wall down. Returns whether some have left the bottom row.
  ACERLAB_HD bool march() {
    unsigned columns = 0;
    for (const Row& row : rows) columns |= row.aliens;
    if (!has(columns, goes_left ? 0 : 9)) {
      for (Row& row : rows) row.aliens = goes_left ? row.aliens >> 1U : row.aliens << 1U;
      return false;
    }
    goes_left = !goes_left;
    const unsigned landed = rows[9].aliens;
    for (int y = 9; y >= 0; --y) rows[y].aliens = y > 0 ? rows[y - 1].aliens : landed;
    return landed != 0;
  }

  /// The lowest alien of the column nearest to the cannon drops it. Of two such columns, the left one does.
  ACERLAB_HD void drop_bomb() {
    for (int rank = 0; rank < 19; ++rank) {
      const int column = x + (rank % 2 == 0 ? rank / 2 : -(rank + 1) / 2);
      for (int y = 9; y >= 0 && column >= 0; --y) {
        if (!has(rows[y].aliens, column)) continue;
        rows[y].bombs |= 1U << column;
        return;
      }
    }
  }

  float stickiness = 0.1F;  ///< the chance that the last action is taken again in place of the new one
  bool ramping = true;      ///< whether each wave is faster than the last
  bool goes_left = true;
  int action = kWait;
  int x = 5, aliens = 0, pause = 12;
  int until_shot = 0, until_march = 12, until_bomb = kBombPause;
  Row rows[10];
};

}  // namespace minatar

ACERLAB_WORLD(minatar::SpaceInvaders)
