// A dialogue as the World of kernels/cuda/episode.cuh.
#pragma once

#include "kernels/cuda/launch.cuh"
#include "sim/ops.h"

namespace acerlab::sim {

struct DialogueWorld {
  using State = Dialogue;

  __device__ void start(Dialogue* place, std::uint64_t seed, Purpose purpose, std::uint32_t episode,
                        const kernels::StepBuffers& first) {
    tables = cycle.all[cycle.place_of(episode)];
    write_time_step(tables, *new (place) Dialogue(tables, Rng(seed, purpose, episode)), actions, first);
  }
  __device__ void step(Dialogue& dialogue, kernels::Action action, const kernels::StepBuffers& next) const {
    dialogue.take(tables, action);
    write_time_step(tables, dialogue, actions, next);
  }

  TableCycle cycle;
  int actions;
  Tables tables;  ///< a copy of the dialogue's, since a World lies in shared memory
};

}  // namespace acerlab::sim
