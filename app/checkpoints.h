// The checkpoints of learners that train together. They change all at once, or not at all.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "engine/safetensors.h"

namespace acerlab::app {

class Checkpoints {
 public:
  /// A path a learner. Finishes or undoes a `write` in which a process was killed.
  explicit Checkpoints(std::vector<std::filesystem::path> paths);

  /// How many of them exist.
  std::size_t count() const;
  /// An InputError if it is missing, cut off, altered or of a newer format.
  ArrayFile read(int learner) const;
  /// Adds their checksums. If it throws, the earlier checkpoints are as they were.
  void write(const std::function<ArrayFile(int learner)>& make) const;
  void remove() const;

 private:
  void settle() const;

  std::vector<std::filesystem::path> paths_;
};

}  // namespace acerlab::app
