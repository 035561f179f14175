// The random number generator of a dialogue.
#pragma once

#include <cstdint>

#include "kernels/random.h"

/// Marks a host/device function with many call sites. nvcc would inline it at each, and the code would far
/// outgrow a GPU's instruction cache. A calling thread must be alone in its warp: see sim/cuda/ops.cu.
#define ACERLAB_NOINLINE [[gnu::noinline]] ACERLAB_HD

namespace acerlab::sim {

/// A Philox random stream whose generator is not inlined, since the rules draw from it in dozens of places.
class Rng {
 public:
  ACERLAB_HD Rng(std::uint64_t seed, kernels::Purpose purpose, std::uint32_t dialogue)
      : random_(seed, purpose, dialogue) {}

  ACERLAB_NOINLINE std::uint32_t bits() { return random_.bits(); }
  ACERLAB_NOINLINE float uniform() { return random_.uniform(); }
  ACERLAB_NOINLINE int below(int count) { return random_.below(count); }
  ACERLAB_HD bool chance(float probability) { return uniform() < probability; }

 private:
  kernels::Random random_;
};

}  // namespace acerlab::sim
