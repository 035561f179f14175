// Starts, steps and observes one episode of a world (world.h), on either device.
#pragma once

#include <bit>
#include <new>

#include "worlds/program.h"

namespace acerlab::worlds {

template <class World>
struct Rules {
  static constexpr int kObservations = World::kObservations, kActions = World::kActions;
  static constexpr int kSwitches = [] {
    if constexpr (requires { World::kSwitches; }) return World::kSwitches;
    return 0;
  }();
  static constexpr int kMostNonzero = [] {
    if constexpr (requires { World::kMostNonzero; }) return World::kMostNonzero;
    return kObservations;
  }();

  static_assert(
      std::is_trivially_copyable_v<World> && std::is_default_constructible_v<World>,
      "a world is plain data: give it arrays of a fixed size, and no vector, string or virtual function");
  static_assert(alignof(World) <= alignof(std::uint64_t), "a world can be aligned to 8 bytes at most");
  static_assert(sizeof(World) <= 1 << 20, "a world takes 1 MB at most");
  static_assert(kObservations >= 1 && kObservations <= 10'000, "kObservations must be from 1 to 10,000");
  static_assert(kMostNonzero >= 1 && kMostNonzero <= kObservations,
                "kMostNonzero must be from 1 to kObservations");
  static_assert(kActions >= 1 && kActions <= 1 << 14, "kActions must be from 1 to 16,384");
  static_assert(kSwitches >= 0 && kSwitches <= 48, "kSwitches must be from 0 to 48");
  static_assert(World::kMaxSteps >= 1, "kMaxSteps must be at least 1");

  /// Where an Observer collects the entries, so that they can be listed in order.
  struct Scratch {
    std::uint64_t nonzero[kernels::ceil_div(kObservations, 64)];
    float values[kObservations];
  };

  /// Starts the episode with this number, unless the row goes on with its own.
  ACERLAB_HD void start(std::uint32_t episode) const {
    const bool goes_on = batch.resumes != 0 && progress.status == Status::kRunning;
    if (!goes_on && progress.fault == Fault::kNone) {
      progress = {.episode = episode, .status = Status::kRunning};
      Rng rng(seed, batch.purpose, episode);
      (new (&world) World(*reinterpret_cast<const World*>(batch.prototype.data)))->reset(rng);
    }
    report(0, progress.status == Status::kRunning);
    if (batch.resumes != 0 && !goes_on && progress.status == Status::kRunning)
      to.outcome->status = Status::kRestarted;
  }

  ACERLAB_HD void step(kernels::Action action) const {
    if (progress.status != Status::kRunning) return report(0, false);
    Rng rng(seed, batch.purpose, progress.episode, ++progress.steps);
    Outcome outcome;
    if constexpr (kSwitches > 0) {
      outcome = world.step(Action{action.summary, action.payload}, rng);
    } else {
      outcome = world.step(action.summary, rng);
    }
    progress.success = outcome.success ? 1 : 0;
    progress.status = outcome.done                      ? Status::kTerminal
                      : progress.steps >= batch.horizon ? Status::kTruncated
                                                        : Status::kRunning;
    if (!std::isfinite(outcome.reward)) fail(Fault::kReward);
    report(outcome.reward, !outcome.done || batch.observes_ends != 0);
  }

  const Batch& batch;
  std::uint64_t seed;
  Progress& progress;
  World& world;
  Scratch& scratch;
  kernels::StepBuffers to;

 private:
  using Status = kernels::Status;

  ACERLAB_HD void fail(Fault fault, int index = 0) const {
    progress.fault = fault;
    progress.fault_index = index;
    progress.status = Status::kTerminal;
  }

  ACERLAB_HD void allow_all() const {
    for (int action = 0; action < kActions; ++action) to.mask[action] = 1;
  }

  ACERLAB_HD void report(float reward, bool observes) const {
    *to.count = 0;
    allow_all();
    if (observes) observe();
    *to.outcome = {progress.fault == Fault::kNone ? reward : 0, progress.status, progress.success != 0};
  }

  ACERLAB_HD void observe() const {
    for (std::uint64_t& word : scratch.nonzero) word = 0;
    Observer out(kObservations, scratch.values, scratch.nonzero, kActions, to.mask);
    static_cast<const World&>(world).observe(out);
    list_entries(out);
    float allowed = 0;
    for (int action = 0; action < kActions; ++action) allowed += to.mask[action];
    if (allowed == 0 && progress.status == Status::kRunning) out.fail(Fault::kNoAction, 0);
    if (allowed == 0) allow_all();
    if (out.fault_ != Fault::kNone && progress.status != Status::kTerminal)
      fail(out.fault_, out.fault_index_);
  }

  ACERLAB_HD void list_entries(Observer& out) const {
    kernels::Cell* const cells = to.cells;
    int count = 0;
    for (int first = 0; first < kObservations; first += 64) {
      for (std::uint64_t left = scratch.nonzero[first / 64]; left != 0; left &= left - 1) {
        if (count == kMostNonzero) return out.fail(Fault::kTooManyNonzero, 0);
        const int index = first + lowest_bit(left);
        cells[count++] = {index, out.all_ones_ ? 1 : scratch.values[index]};
      }
    }
    *to.count = count;
  }

  ACERLAB_HD static int lowest_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
    return __ffsll(static_cast<long long>(bits)) - 1;
#else
    return std::countr_zero(bits);
#endif
  }
};

/// Returns the rules of one row of a batch, which work on its state in place.
template <class World>
ACERLAB_HD Rules<World> rules_of(const Move& move, int learner, int row,
                                 typename Rules<World>::Scratch& scratch) {
  const Batch& batch = move.batch;
  return {batch,
          batch.seeds(learner),
          batch.progress(learner, row),
          *reinterpret_cast<World*>(batch.states.row(learner, row)),
          scratch,
          move.next.of(learner, row)};
}

template <class World>
ACERLAB_HD void make_move(const Rules<World>& rules, const Move& move, int learner, int row) {
  move.first ? rules.start(static_cast<std::uint32_t>(move.first(learner)) + row)
             : rules.step(move.actions(learner, row));
}

}  // namespace acerlab::worlds
