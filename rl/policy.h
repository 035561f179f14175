// One learner's greedy policy on the host, and the file that holds it.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "rl/environment.h"
#include "rl/host_learner.h"
#include "rl/settings.h"

namespace acerlab::rl {

struct Policy {
  Spaces spaces;
  Architecture architecture;
  std::vector<float> weights;  ///< flat, as ActorCritic lays them out
  std::string algorithm = "acer";
  /// What an algorithm on the host has in place of the architecture and the weights.
  std::shared_ptr<const ArrayFile> arrays;

  static Policy of_arrays(const Spaces& spaces, const std::string& algorithm, ArrayFile arrays);
  /// Of a policy that has arrays.
  QFunction q_function() const;

  /// Its spaces have only their names. An InputError, naming the file, if that is damaged or does not match
  /// its checksum.
  static Policy read(const std::filesystem::path& path);
  /// Laid out for `spaces`, which for a network may list the same names in another order, and for a
  /// shared one may have other nodes. Any other difference is an InputError that names it.
  static Policy read(const std::filesystem::path& path, const Spaces& spaces);
  void write(const std::filesystem::path& path) const;
  /// What `write` seals and writes.
  ArrayFile file() const;
};

/// What `Policy::read` does with the spaces, for a policy that has been read. Errors name it by `path`.
Policy laid_out(Policy stored, const Spaces& spaces, const std::filesystem::path& path);

}  // namespace acerlab::rl
