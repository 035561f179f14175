// The one header that a world includes. A world is an environment written as plain data, whose source runs on
// both the CPU and the GPU. docs/worlds.md is the manual.
//
//   struct MyGame {
//     static constexpr int kObservations = 400, kActions = 3, kMaxSteps = 2500;
//     ACERLAB_HD void reset(Rng& rng);
//     ACERLAB_HD Outcome step(int action, Rng& rng);
//     ACERLAB_HD void observe(Observer& out) const;
//   };
//   ACERLAB_WORLD(MyGame)
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/random.h"

namespace acerlab::worlds {

/// The only source of chance that a world may use. It has `uniform()`, `chance(p)`, `below(n)` and `bits()`.
using Rng = kernels::Random;

/// The result of a step.
struct Outcome {
  Outcome() = default;
  template <class Number>
  ACERLAB_HD Outcome(Number reward, bool done = false,
                     bool success = false)  // NOLINT(*-explicit-constructor)
      : reward(static_cast<float>(reward)), done(done), success(success) {}

  float reward = 0;
  bool done = false;     ///< whether the episode has ended; reaching `kMaxSteps` needs no flag
  bool success = false;  ///< optional: whether it ended well
};

/// What `step` takes in a world that declares `kSwitches`: one of `kActions`, and that many independent bits.
struct Action {
  ACERLAB_HD bool is_on(int which) const { return (switches >> which & 1U) != 0; }

  int choice;
  std::uint64_t switches;
};

/// A rule that a world has broken.
enum class Fault : int {
  kNone,
  kIndex,
  kForbidden,
  kObservation,
  kTooManyNonzero,
  kNoAction,
  kReward,
  kOther
};

/// Receives an observation, which starts as zeros, and the actions that are not allowed in it.
class Observer {
 public:
  /// Entries may be set in any order, and the last value of each counts.
  ACERLAB_HD void set(int index, float value = 1) {
    if (static_cast<unsigned>(index) >= static_cast<unsigned>(entries_)) return fail(Fault::kIndex, index);
    const auto place = static_cast<unsigned>(index);
    const std::uint64_t bit = std::uint64_t{1} << place % 64;
    if (value == 0) {
      nonzero_[place / 64] &= ~bit;
      return;
    }
    if (!std::isfinite(value)) return fail(Fault::kObservation, index);
    nonzero_[place / 64] |= bit;
    values_[place] = value;
    all_ones_ = all_ones_ && value == 1;
  }

  ACERLAB_HD void forbid(int action) {
    if (action < 0 || action >= actions_) return fail(Fault::kForbidden, action);
    mask_[action] = 0;
  }

 private:
  template <class>
  friend struct Rules;

  ACERLAB_HD Observer(int entries, float* values, std::uint64_t* nonzero, int actions, float* mask)
      : values_(values), mask_(mask), nonzero_(nonzero), entries_(entries), actions_(actions) {}

  ACERLAB_HD void fail(Fault fault, int index) {
    fault_ = fault;
    fault_index_ = index;
  }

  float *values_, *mask_;
  std::uint64_t* nonzero_;
  int entries_, actions_, fault_index_ = 0;
  Fault fault_ = Fault::kNone;
  bool all_ones_ = true;
};

/// A world's optional `void constants(Constants& each)` shows this the members that a setting may change.
class Constants {
 public:
  struct Declaration {
    const char* name;
    double low, high;
    bool whole;
  };

  template <class Number>
  requires std::is_arithmetic_v<Number>
  void operator()(const char* name, Number& member, double low = std::numeric_limits<Number>::lowest(),
                  double high = std::numeric_limits<Number>::max()) {
    if (double value = member; change({name, low, high, std::is_integral_v<Number>}, value))
      member = static_cast<Number>(value);
  }

  virtual ~Constants() = default;

 private:
  /// Returns whether it has replaced the value.
  virtual bool change(const Declaration& declared, double& value) = 0;
};

// A header may include others that declare worlds. Overloads on these ranks let the last declaration win.
template <int kRank>
struct Rank : Rank<kRank - 1> {};
template <>
struct Rank<-1> {};
template <class World>
struct Declared {
  using Type = World;
  const char* name;
};

}  // namespace acerlab::worlds

/// Names the struct that is this header's world. It stands after the struct, outside any namespace.
#define ACERLAB_WORLD(World)                                                                            \
  constexpr ::acerlab::worlds::Declared<World> acerlab_declared(::acerlab::worlds::Rank<__COUNTER__>) { \
    return {#World};                                                                                    \
  }
