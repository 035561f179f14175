// The simulator's ops (argument structs for kernels). `run` processes one dialogue, on the CPU or the GPU.
#pragma once

#include <new>

#include "kernels/persistent.h"
#include "sim/rules/dialogue.h"
#include "sim/rules/observation.h"

namespace acerlab::sim {

using kernels::In;
using kernels::Out;
using kernels::Purpose;
using kernels::TimeStepViews;
using kernels::Work;

/// Writes a dialogue's observation and action mask, and the outcome of its last turn.
ACERLAB_HD inline void write_time_step(const Tables& tables, const Dialogue& dialogue, int actions,
                                       const kernels::StepBuffers& to) {
  *to.outcome = dialogue.outcome();
  if (dialogue.over()) {
    *to.count = 0;
    for (int action = 0; action < actions; ++action) to.mask[action] = 1;
  } else {
    *to.count = observe(tables, dialogue.belief(), to.cells);
    write_mask(tables, dialogue.belief(), to.mask);
    // When domains are mixed, another one may have more actions. Mask out the extra ones.
    for (int action = summary_actions(tables); action < actions; ++action) to.mask[action] = 0;
  }
}

/// Estimates the cost of an op that reads or writes each running dialogue `visits` times. The rules are
/// branches on small integers, so only bytes are counted, and no FLOPs.
Work work_of_visits(auto& meter, const TimeStepViews& next, int visits) {
  return {0, visits * meter.rows_in_use(next.cells, next.counts) * sizeof(Dialogue) + next.bytes(meter)};
}

struct StartDialogues {
  ACERLAB_OP("start_dialogues")
  Out<Dialogue> dialogues;  ///< [learners, episodes, 1]
  Out<int> places;          ///< each dialogue's index into `cycle`
  TableCycle cycle;
  In<std::uint64_t> seeds;
  In<int> first;
  Purpose purpose;
  TimeStepViews next;

  ACERLAB_HD void run(int learner, int row) const {
    const std::uint32_t number = static_cast<std::uint32_t>(first(learner)) + row;
    const Tables& tables = cycle.all[places(learner, row) = cycle.place_of(number)];
    const Rng rng(seeds(learner), purpose, number);
    write_time_step(tables, *new (&dialogues(learner, row)) Dialogue(tables, rng), next.mask.cols,
                    next.of(learner, row));
  }

  Work work(auto& meter) const { return work_of_visits(meter, next, 1); }
};

struct StepDialogues {
  ACERLAB_OP("step_dialogues")
  Out<Dialogue> dialogues;  ///< updated in place
  In<int> places;
  TableCycle cycle;
  In<kernels::Action> actions;
  TimeStepViews next;

  ACERLAB_HD void run(int learner, int row) const {
    const Tables& tables = cycle.all[places(learner, row)];
    Dialogue& dialogue = dialogues(learner, row);
    const bool was_over = dialogue.over();
    if (!was_over) dialogue.take(tables, actions(learner, row));
    write_time_step(tables, dialogue, next.mask.cols, next.of(learner, row));
    if (was_over) next.outcome(learner, row).reward = 0;
  }

  Work work(auto& meter) const { return work_of_visits(meter, next, 2); }
};

/// Plays dialogues from start to end under a policy, in one launch. It runs only on a GPU.
struct PlayDialogues {
  ACERLAB_OP("play_dialogues")
  kernels::Rollout agent;
  TableCycle cycle;

  Work work(auto& meter) const { return agent.work(meter); }
};

/// Plays dialogues and learns from them, for many steps in one launch. It runs only on a GPU.
struct TrainOnDialogues {
  ACERLAB_OP("train_on_dialogues")
  kernels::PersistentTraining training;
  TableCycle cycle;
};

/// Plays evaluation dialogues from start to end under a handcrafted or random policy.
struct PlayBaseline {
  ACERLAB_OP("play_baseline")
  Out<Result> dialogues;  ///< [1, dialogues, 1]
  Out<Dialogue> scratch;  ///< one row per dialogue, or a single shared row if they are played sequentially
  TableCycle cycle;
  Baseline baseline;
  std::uint64_t seed;
  int first;

  ACERLAB_HD void run(int /*learner*/, int row) const {
    const Tables& tables = cycle.all[cycle.place_of(first + row)];
    Dialogue& dialogue =
        *new (&scratch(0, row)) Dialogue(tables, Rng(seed, Purpose::kEvaluation, first + row));
    Rng choices(seed, Purpose::kBaseline, first + row);
    float reward = 0;
    while (!dialogue.over()) {
      dialogue.take(tables, baseline, choices);
      reward += dialogue.outcome().reward;
    }
    dialogues(0, row) = dialogue.result(reward);
  }
};

}  // namespace acerlab::sim
