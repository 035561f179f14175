// MinAtar's Seaquest (Young and Tian 2019). A submarine shoots fish and other submarines, for 1 each, and
// picks up divers. Coming up for air costs a diver, or with six of them earns up to 10. The game ends with a
// collision, an empty tank, or a return to the surface without a diver.
#pragma once

#include <algorithm>

#include "worlds/world.h"

namespace minatar {
using namespace acerlab::worlds;  // NOLINT(google-build-using-namespace)

struct Seaquest {
  enum Choice { kWait, kLeft, kUp, kRight, kDown, kFire };
  enum Channel { kBow, kStern, kShot, kTrail, kEnemyShot, kFish, kSub, kOxygen, kAboard, kDiver, kChannels };
  static constexpr int kShape[] = {10, 10, kChannels};
  static constexpr int kObservations = 100 * kChannels, kMostNonzero = 128, kActions = 6, kMaxSteps = 2500;
  static constexpr int kTank = 200, kSeats = 6, kReload = 5, kEnemyReload = 10, kDiverPause = 5,
                       kDiverGap = 30;

  struct Thing {
    ACERLAB_HD bool is_at(const Thing& other) const { return x == other.x && y == other.y; }
    ACERLAB_HD bool is_outside() const { return x < 0 || x > 9; }
    /// Returns whether it has moved.
    ACERLAB_HD bool swim(int pause) {
      if (until_move-- > 0) return false;
      x += dx;
      until_move = pause;
      return true;
    }

    int x = 0, y = 0, dx = 0, until_move = 0, until_shot = 0;
  };

  /// Things of one kind, oldest first. The rules never have more than kCapacity on the screen.
  template <int kCapacity>
  struct Things {
    ACERLAB_HD void add(const Thing& thing) { all[count++] = thing; }
    ACERLAB_HD void remove(int index) {
      for (--count; index < count; ++index) all[index] = all[index + 1];
    }
    /// Removes the oldest thing in that place, and returns whether there was one.
    ACERLAB_HD bool remove_at(const Thing& place) {
      for (int i = 0; i < count; ++i) {
        if (all[i].is_at(place)) return remove(i), true;
      }
      return false;
    }
    /// Calls `stays` on each thing, newest first, and removes those for which it returns false.
    template <class Stays>
    ACERLAB_HD void update(Stays stays) {
      for (int i = count - 1; i >= 0; --i) {
        if (!stays(all[i])) remove(i);
      }
    }
    ACERLAB_HD const Thing* begin() const { return all; }
    ACERLAB_HD const Thing* end() const { return all + count; }

    Thing all[kCapacity];
    int count = 0;
  };

  void constants(Constants& each) {
    each("stickiness", stickiness, 0, 1);
    each("ramping", ramping);
  }

  ACERLAB_HD void reset(Rng& /*rng*/) {}

  ACERLAB_HD Outcome step(int asked, Rng& rng) {
    if (!rng.chance(stickiness)) action = asked;
    let_in(rng);
    steer();
    Outcome outcome;
    shots.update([&](Thing& shot) {
      shot.x += shot.dx;
      const bool hits = fish.remove_at(shot) || subs.remove_at(shot);
      outcome.reward += hits ? 1 : 0;
      return !hits && !shot.is_outside();
    });
    divers.update([&](Thing& diver) {
      if (boards(diver)) return false;
      return !diver.swim(kDiverPause) || !(diver.is_outside() || boards(diver));
    });
    subs.update([&](Thing& sub) {
      const bool stays = move_enemy(sub, outcome);
      if (sub.until_shot-- == 0) {
        enemy_shots.add(sub);
        sub.until_shot = kEnemyReload;
      }
      return stays;
    });
    enemy_shots.update([&](Thing& shot) {
      outcome.done = outcome.done || shot.is_at(own);
      shot.x += shot.dx;
      outcome.done = outcome.done || shot.is_at(own);
      return !shot.is_outside();
    });
    fish.update([&](Thing& one) { return move_enemy(one, outcome); });
    breathe(outcome);
    return outcome;
  }

  ACERLAB_HD void observe(Observer& out) const {
    const auto show = [&out](int x, int y, Channel channel) {
      if (x >= 0 && x <= 9) out.set((10 * y + x) * kChannels + channel);
    };
    const auto show_swimmer = [&show](const Thing& thing, Channel channel) {
      show(thing.x, thing.y, channel);
      show(thing.x - thing.dx, thing.y, kTrail);
    };
    show(own.x, own.y, kBow);
    show(own.x - own.dx, own.y, kStern);
    for (int x = 0; x < oxygen * 10 / kTank; ++x) show(x, 9, kOxygen);
    for (int x = 9 - aboard; x < 9; ++x) show(x, 9, kAboard);
    for (const Thing& shot : shots) show(shot.x, shot.y, kShot);
    for (const Thing& shot : enemy_shots) show(shot.x, shot.y, kEnemyShot);
    for (const Thing& one : fish) show_swimmer(one, kFish);
    for (const Thing& sub : subs) show_swimmer(sub, kSub);
    for (const Thing& diver : divers) show_swimmer(diver, kDiver);
  }

  ACERLAB_HD int enemy_pause() const { return std::max(5 - level / 2, 2); }

  ACERLAB_HD void let_in(Rng& rng) {
    if (until_enemy-- == 0) {
      const bool from_left = rng.chance(0.5F), is_sub = rng.chance(1.0F / 3);
      const Thing enemy{from_left ? 0 : 9, 1 + rng.below(8), from_left ? 1 : -1, enemy_pause(), kEnemyReload};
      bool is_blocked = false;  // enemies never meet head on
      for (const Thing& other : fish) is_blocked = is_blocked || (other.y == enemy.y && other.dx != enemy.dx);
      for (const Thing& other : subs) is_blocked = is_blocked || (other.y == enemy.y && other.dx != enemy.dx);
      if (!is_blocked) (is_sub ? subs : fish).add(enemy);
      until_enemy = std::max(19 - level, 0);
    }
    if (until_diver-- == 0) {
      const bool from_left = rng.chance(0.5F);
      divers.add({from_left ? 0 : 9, 1 + rng.below(8), from_left ? 1 : -1, kDiverPause});
      until_diver = kDiverGap - 1;
    }
  }

  ACERLAB_HD void steer() {
    if (action == kFire && own.until_shot == 0) {
      shots.add(own);
      own.until_shot = kReload;
    }
    own.until_shot = std::max(own.until_shot - 1, 0);
    if (action == kLeft || action == kRight) {
      own.dx = action == kRight ? 1 : -1;
      own.x = std::clamp(own.x + own.dx, 0, 9);
    }
    own.y = std::clamp(own.y + (action == kDown ? 1 : action == kUp ? -1 : 0), 0, 8);
  }

  ACERLAB_HD bool boards(const Thing& diver) {
    const bool does = diver.is_at(own) && aboard < kSeats;
    aboard += does ? 1 : 0;
    return does;
  }

  /// Returns whether the enemy is still there.
  ACERLAB_HD bool move_enemy(Thing& enemy, Outcome& outcome) {
    outcome.done = outcome.done || enemy.is_at(own);
    if (!enemy.swim(enemy_pause())) return true;
    outcome.done = outcome.done || enemy.is_at(own);
    const bool is_shot = !enemy.is_at(own) && shots.remove_at(enemy);
    outcome.reward += is_shot ? 1 : 0;
    return !is_shot && !enemy.is_outside();
  }

  ACERLAB_HD void breathe(Outcome& outcome) {
    const bool comes_up = own.y == 0 && !was_up;
    was_up = own.y == 0;
    outcome.done = outcome.done || oxygen <= 0 || (comes_up && aboard == 0);
    if (!was_up) --oxygen;
    if (!comes_up || aboard == 0) return;
    if (aboard == kSeats) {
      const int bonus = oxygen * 10 / kTank;
      outcome.reward += static_cast<float>(bonus);
      aboard = 0;  // as in MinAtar, the crew then owes a diver
    }
    --aboard;
    oxygen = kTank;
    if (ramping) ++level;
  }

  float stickiness = 0.1F;  ///< the chance that the last action is taken again in place of the new one
  bool ramping = true;      ///< whether each return to the surface brings more and faster enemies
  bool was_up = true;
  int action = kWait;
  int oxygen = kTank, aboard = 0, level = 0, until_enemy = 20, until_diver = kDiverGap;
  Thing own{5, 0, -1};
  Things<3> shots, divers;
  Things<32> fish, subs, enemy_shots;
};

}  // namespace minatar

ACERLAB_WORLD(minatar::Seaquest)
