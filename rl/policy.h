// One learner's trained weights on the host, and the file that holds them.
#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::rl {

struct Policy {
  Spaces spaces;
  Architecture architecture;
  std::vector<float> weights;  ///< flat, as ActorCritic lays them out

  /// An InputError, naming the file, if it is damaged or was trained on other cells or actions.
  static Policy read(const std::filesystem::path& path, const Spaces& spaces);
  void write(const std::filesystem::path& path) const;

  /// The likeliest allowed action for one observation, on the CPU.
  Action act(std::span<const kernels::Cell> observation, std::span<const float> mask) const;
};

}  // namespace acerlab::rl
