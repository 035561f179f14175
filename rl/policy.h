// One learner's trained weights on the host, and the file that holds them.
#pragma once

#include <filesystem>
#include <vector>

#include "rl/environment.h"
#include "rl/settings.h"

namespace acerlab::rl {

struct Policy {
  Spaces spaces;
  Architecture architecture;
  std::vector<float> weights;  ///< flat, as ActorCritic lays them out

  /// Its spaces have only their names. An InputError, naming the file, if that is damaged.
  static Policy read(const std::filesystem::path& path);
  /// Laid out for `spaces`, which may list the same names in another order. Any other difference is an
  /// InputError that names it.
  static Policy read(const std::filesystem::path& path, const Spaces& spaces);
  void write(const std::filesystem::path& path) const;
};

}  // namespace acerlab::rl
