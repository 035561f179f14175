// Makes a world's move (rules.h) on the CPU under checks that are too slow for every run. The move is made
// twice from the same state, which shows a draw from another generator, and between guards, which show a
// write beside the world. plugin.cpp adds the compiler's checks of array bounds.
#pragma once

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

#include "worlds/rules.h"

namespace acerlab::worlds {

/// A failed check that the compiler inserted cannot throw, so it notes its message and jumps out of the
/// world.
struct Escape {
  [[noreturn]] void leave(std::string what) {
    message = std::move(what);
    std::longjmp(place, 1);  // NOLINT(cert-err52-cpp, modernize-avoid-setjmp-longjmp): a world is plain data
  }

  std::jmp_buf place;
  std::string message;
};
inline thread_local Escape escape;

/// A copy of one row, with all that a move writes.
template <class World>
class Trial {
 public:
  explicit Trial(const Rules<World>& row) : progress_(row.progress) {
    before_.fill(kGuard);
    after_.fill(kGuard);
    std::memcpy(static_cast<void*>(&world_), &row.world, sizeof world_);
  }

  void run(const Rules<World>& real, const Move& move, int learner, int row) {
    // NOLINTNEXTLINE(cert-err52-cpp, modernize-avoid-setjmp-longjmp): see Escape
    if (setjmp(escape.place) != 0) throw std::out_of_range(escape.message);
    make_move<World>({real.batch,
                      real.seed,
                      progress_,
                      world_,
                      real.scratch,
                      {cells_.data(), &count_, mask_.data(), &outcome_}},
                     move, learner, row);
    const auto is_intact = [](const Guard& guard) {
      return std::ranges::count(guard, kGuard) == std::ssize(guard);
    };
    if (!is_intact(before_) || !is_intact(after_)) throw std::out_of_range("it wrote outside its own struct");
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(&world_);
#endif
  }

  bool agrees_with(const Trial& other) const {
    // NOLINTBEGIN(bugprone-suspicious-memory-comparison): the bits must be the same
#if __has_builtin(__builtin_clear_padding)
    if (std::memcmp(&world_, &other.world_, sizeof world_) != 0) return false;
#endif
    return count_ == other.count_ && mask_ == other.mask_ && outcome_.reward == other.outcome_.reward &&
           outcome_.status == other.outcome_.status &&
           std::memcmp(cells_.data(), other.cells_.data(), count_ * sizeof(kernels::Cell)) == 0;
    // NOLINTEND(bugprone-suspicious-memory-comparison)
  }

  void copy_to(const Rules<World>& row) const {
    row.progress = progress_;
    std::memcpy(static_cast<void*>(&row.world), &world_, sizeof world_);
    std::copy_n(cells_.begin(), *row.to.count = count_, row.to.cells);
    std::ranges::copy(mask_, row.to.mask);
    *row.to.outcome = outcome_;
  }

 private:
  using Guard = std::array<std::uint8_t, 512>;
  static constexpr std::uint8_t kGuard = 0xA5;

  Progress progress_;
  Guard before_{};
  World world_;
  Guard after_{};
  std::array<kernels::Cell, Rules<World>::kMostNonzero> cells_{};
  std::array<float, World::kActions> mask_{};
  int count_ = 0;
  kernels::Outcome outcome_{};
};

template <class World>
void make_checked_move(const Rules<World>& rules, const Move& move, int learner, int row) {
  const auto first = std::make_unique<Trial<World>>(rules), second = std::make_unique<Trial<World>>(rules);
  try {
    first->run(rules, move, learner, row);
    second->run(rules, move, learner, row);
    if (!first->agrees_with(*second))
      throw std::domain_error(
          "the same step gave two results; draw only from the Rng that it is given, and keep all state in "
          "members that have first values");
  } catch (const std::exception&) {
    first->copy_to(rules);
    rules.progress.fault = Fault::kOther;
    throw;
  }
  first->copy_to(rules);
}

}  // namespace acerlab::worlds
