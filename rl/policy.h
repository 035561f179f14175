// A trained policy in host memory, and its file format. docs/glossary.md explains the shared network's nodes.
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
  /// Set instead of the architecture and weights for an algorithm without a network (rl/host_learner.h).
  std::shared_ptr<const ArrayFile> arrays;

  static Policy of_arrays(const Spaces& spaces, const std::string& algorithm, ArrayFile arrays);
  /// Requires `arrays` to be set.
  QFunction q_function() const;

  /// The result's spaces hold only names. Throws InputError if the file is damaged or fails its checksum.
  static Policy read(const std::filesystem::path& path);
  /// Reads a policy and adapts it to `spaces`. A flat network accepts the same names in another order, and a
  /// shared network accepts other nodes. Throws InputError, naming the difference, for any other mismatch.
  static Policy read(const std::filesystem::path& path, const Spaces& spaces);
  void write(const std::filesystem::path& path) const;
  /// Returns the contents that `write` saves, without the checksum.
  ArrayFile file() const;
};

/// Adapts a loaded policy to `spaces`, as `Policy::read` does. `path` is used only in error messages.
Policy laid_out(Policy stored, const Spaces& spaces, const std::filesystem::path& path);

}  // namespace acerlab::rl
