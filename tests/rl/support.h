// Small learners for the corridor.
#pragma once

#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <vector>

#include "rl/population.h"
#include "rl/trainer.h"
#include "tests/engine/errors.h"
#include "tests/rl/corridor.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {

class TemporaryFile {
 public:
  TemporaryFile() = default;
  TemporaryFile(const TemporaryFile&) = delete;
  ~TemporaryFile() { std::filesystem::remove(path); }

  std::string contents() const { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

  const std::string path = ::testing::TempDir() + "acerlab-rl-" + std::to_string(getpid()) + ".safetensors";
};

/// Replay fills and wraps round within a few steps.
inline rl::Settings small_settings() {
  return {.architecture = {{8}}, .weight_deviation = 0.3F, .batch_episodes = 3, .replay_episodes = 4};
}

/// Learners differ in their seed and in every scalar. Each one's trust region binds.
inline rl::LearnerSettings learner_settings(int index) {
  const auto i = static_cast<float>(index);
  return {static_cast<std::uint64_t>(10 + index),
          {0.99F - 0.1F * i, 1 - 0.1F * i, 0.5F + i, 1e-4F * i, 0.01F + 0.1F * i, 0.5F + i, 0.05F + 0.1F * i},
          {0.01F + 0.01F * i, 0.99F - 0.1F * i},
          {0.9F - 0.1F * i, 0.1F + 0.1F * i, 6 + index}};
}

inline void run(rl::Population& population, int steps) {
  for (int i = 0; i < steps; ++i) population.step();
}

/// A list of weights a learner. None may be NaN, which would differ from anything.
template <class Learners>
std::vector<std::vector<float>> weights_of(const Learners& learners) {
  std::vector<std::vector<float>> all;
  for (const rl::Policy& policy : learners.policies()) {
    EXPECT_TRUE(near(policy.weights, policy.weights, 0));
    all.push_back(policy.weights);
  }
  return all;
}

/// How often the host's heap has been asked for memory.
std::int64_t heap_allocations();

}  // namespace acerlab::test
