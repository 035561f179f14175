// Compiles a world (world.h) into the program that includes this header. In a .cu file it also gets its
// kernels.
#pragma once

#include <functional>
#include <iterator>
#include <numeric>

#include "worlds/checked.h"

#if defined(__CUDACC__) || defined(ACERLAB_EMULATED)
#include "worlds/kernels.cuh"
#define ACERLAB_WORLDS_ON_CUDA
#endif

namespace acerlab::worlds {

template <class World, auto kMake>
[[gnu::flatten]] void move_on_cpu(const Move& given) {
  const Move move = given;  // stores cannot alias a local copy, so the strides stay in registers
  typename Rules<World>::Scratch scratch;  // NOLINT(*-member-init): written before read
  for (int learner = 0; learner < move.batch.progress.learners; ++learner) {
    for (int row = 0; row < move.batch.progress.rows; ++row)
      kMake(rules_of<World>(move, learner, row, scratch), move, learner, row);
  }
}

template <class World>
std::vector<int> shape_of() {
  if constexpr (requires { World::kShape; }) {
    static_assert(std::accumulate(std::begin(World::kShape), std::end(World::kShape), 1, std::multiplies()) ==
                      World::kObservations,
                  "the product of kShape must be kObservations");
    return {std::begin(World::kShape), std::end(World::kShape)};
  }
  return {World::kObservations};
}

/// It is static because its result depends on the language of the file that calls it.
template <class World>
static Program program_of(const char* name) {
  using Own = Rules<World>;
  Program program{.name = name,
                  .shape = shape_of<World>(),
                  .observations = Own::kObservations,
                  .most_nonzero = Own::kMostNonzero,
                  .actions = Own::kActions,
                  .switches = Own::kSwitches,
                  .max_steps = World::kMaxSteps,
                  .state_words = kernels::ceil_div(sizeof(World), sizeof(std::uint64_t)),
                  .construct =
                      [](std::uint64_t* state, [[maybe_unused]] Constants& each) {
                        [[maybe_unused]] auto* const world = new (state) World();
                        if constexpr (requires { &World::constants; }) world->constants(each);
                      },
                  .move = move_on_cpu<World, make_move<World>>,
                  .move_checked = move_on_cpu<World, make_checked_move<World>>};
#ifdef ACERLAB_WORLDS_ON_CUDA
  program.move_on_cuda = move_on_cuda<World>;
  if constexpr (kernels::cuda::kFitsRollouts<Segments<World>>) program.roll_out = roll_out<World>;
#endif
  return program;
}

}  // namespace acerlab::worlds
