// Adapts a dialogue to the World interface of kernels/cuda/episode.cuh, whose kernels play whole episodes.
#pragma once

#include "kernels/cuda/launch.cuh"
#include "sim/ops.h"

namespace acerlab::sim {

struct DialogueWorld {
  struct State {
    Tables tables;  ///< copied, because a State lives in fast shared memory
    Dialogue dialogue;
  };

  __device__ void start(State* place, const kernels::EpisodeKey& key,
                        const kernels::StepBuffers& first) const {
    const Tables& tables = *new (&place->tables) Tables(cycle.all[cycle.place_of(key.episode)]);
    new (&place->dialogue) Dialogue(tables, Rng(key.seed, key.purpose, key.episode));
    write_time_step(tables, place->dialogue, actions, first);
  }
  __device__ void step(State& state, kernels::Action action, const kernels::StepBuffers& next) const {
    state.dialogue.take(state.tables, action);
    write_time_step(state.tables, state.dialogue, actions, next);
  }

  TableCycle cycle;
  int actions;
};

}  // namespace acerlab::sim
