// The checkpoints of learners that train together. They change all at once, or not at all.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "engine/safetensors.h"

namespace acerlab::lab {

class Checkpoints {
 public:
  /// A path a learner. Finishes or undoes a `write` in which a process was killed.
  explicit Checkpoints(std::vector<std::filesystem::path> paths);

  /// Adds their checksums. If it throws, the earlier checkpoints are as they were.
  void write(const std::function<ArrayFile(int learner)>& make) const;

 private:
  void settle() const;

  std::vector<std::filesystem::path> paths_;
};

}  // namespace acerlab::lab
