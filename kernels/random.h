// Counter-based random numbers: a draw depends only on its seed and counters, never on what ran before it.
#pragma once

#include <cstdint>

#include "kernels/op.h"

#define R123_CUDA_DEVICE ACERLAB_HD
#define R123_USE_PHILOX_64BIT 0
#define R123_USE_SSE 0
#include <Random123/philox.h>

namespace acerlab::kernels {

/// Gives each use of a seed its own stream. Append only: renumbering would change every seed's results.
enum class Purpose : std::uint32_t {
  kWeights,
  kReplay,
  kExploration,
  kTraining,      ///< an environment's draws in training episodes
  kEvaluation,    ///< an environment's draws in test episodes
  kBaseline,      ///< the choices of a policy that does not learn
  kTables,        ///< what an environment shuffles once, when it loads
  kPayloads,      ///< the actions that ACER's bias correction samples
  kRandomTables,  ///< the random databases that an environment generates
  kTensors,       ///< the general ops `uniform` and `normal`, which keep their stream in the higher bytes
};

/// One Philox4x32-10 stream (Salmon et al. 2011). It uses only integer arithmetic and exact scalings, so
/// every device draws the same values.
class Random {
 public:
  Random() = default;
  /// `item` is the index of the episode, update or tensor, and `part` a subdivision of it, such as a turn.
  ACERLAB_HD Random(std::uint64_t seed, Purpose purpose, std::uint32_t item, std::uint32_t part = 0)
      : counter_{{0, part, item, static_cast<std::uint32_t>(purpose)}},
        key_{{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U)}} {}

  ACERLAB_HD std::uint32_t bits() {
    if (left_ == 0) {
      block_ = philox4x32(counter_, key_);
      ++counter_.v[0];
      left_ = 4;
    }
    // Shifting, unlike indexing, leaves the block in a GPU's registers.
    const std::uint32_t next = block_.v[0];
    block_ = {{block_.v[1], block_.v[2], block_.v[3], 0}};
    --left_;
    return next;
  }

  ACERLAB_HD std::uint64_t bits64() {
    const std::uint64_t high = bits();
    return high << 32U | bits();
  }

  /// Returns a value in [0, 1).
  ACERLAB_HD float uniform() { return static_cast<float>(bits() >> 8U) * 0x1p-24F; }
  ACERLAB_HD bool chance(float probability) { return uniform() < probability; }
  /// Returns an integer in [0, count), with a bias below count / 2^32.
  ACERLAB_HD int below(int count) {
    return static_cast<int>(std::uint64_t{bits()} * static_cast<std::uint64_t>(count) >> 32U);
  }

 private:
  philox4x32_ctr_t counter_{};
  philox4x32_key_t key_{};
  philox4x32_ctr_t block_{};
  int left_ = 0;
};

}  // namespace acerlab::kernels
