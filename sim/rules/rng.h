// A dialogue's random draws.
#pragma once

#include <cstdint>

#include "kernels/random.h"

/// Marks a rule that is called from many places. nvcc would inline it at each, and the code would far outgrow
/// a GPU's instruction cache. A thread that calls one must be alone in its warp: see sim/cuda/ops.cu.
#define ACERLAB_CALLED [[gnu::noinline]] ACERLAB_HD

namespace acerlab::sim {

/// A Philox sequence with the generator out of line: the rules draw in dozens of places.
class Rng {
 public:
  ACERLAB_HD Rng(std::uint64_t seed, kernels::Purpose purpose, std::uint32_t dialogue)
      : random_(seed, purpose, dialogue) {}

  ACERLAB_CALLED std::uint32_t bits() { return random_.bits(); }
  ACERLAB_CALLED float uniform() { return random_.uniform(); }
  ACERLAB_CALLED int below(int count) { return random_.below(count); }
  ACERLAB_HD bool chance(float probability) { return uniform() < probability; }

 private:
  kernels::Random random_;
};

}  // namespace acerlab::sim
