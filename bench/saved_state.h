// Saves and restores tensors, so that a benchmark can repeat the same work.
#pragma once

#include <utility>
#include <vector>

#include "engine/ops.h"

namespace acerlab::bench {

class SavedState {
 public:
  /// Saves a copy of the tensors' current values.
  void add(const NamedTensors& state) {
    for (const auto& [name, tensor] : state) {
      if (!tensor) continue;
      copies_.emplace_back(tensor, Tensor::empty(tensor.device(), tensor.shape(), tensor.type()));
      copy_into(copies_.back().second, tensor);
    }
  }

  void restore() const {
    for (const auto& [tensor, copy] : copies_) copy_into(tensor, copy);
  }

 private:
  std::vector<std::pair<Tensor, Tensor>> copies_;
};

}  // namespace acerlab::bench
