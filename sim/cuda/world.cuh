// Adapts a dialogue to the World interface of kernels/cuda/episode.cuh, whose kernels play whole episodes.
#pragma once

#include "kernels/cuda/launch.cuh"
#include "sim/ops.h"

namespace acerlab::sim {

struct DialogueWorld {
  using State = Dialogue;

  __device__ void start(Dialogue* place, const kernels::EpisodeKey& key, const kernels::StepBuffers& first) {
    tables = cycle.all[cycle.place_of(key.episode)];
    write_time_step(tables, *new (place) Dialogue(tables, Rng(key.seed, key.purpose, key.episode)), actions,
                    first);
  }
  __device__ void step(Dialogue& dialogue, kernels::Action action, const kernels::StepBuffers& next) const {
    dialogue.take(tables, action);
    write_time_step(tables, dialogue, actions, next);
  }

  TableCycle cycle;
  int actions;
  Tables tables;  ///< the current dialogue's tables, copied because a World lives in fast shared memory
};

}  // namespace acerlab::sim
