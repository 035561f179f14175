// A bump allocator that hands out an op's scratch memory in whole cache lines.
#pragma once

#include "kernels/network.h"

namespace acerlab::kernels::cpu {

/// If `memory` is null, the allocator only measures how much would be needed.
class Scratch {
 public:
  explicit Scratch(float* memory) : memory_(memory) {}

  template <class T>
  T* take(std::int64_t count) {
    constexpr std::int64_t kLine = Layer::kAlignment * sizeof(float);
    T* const taken = memory_ != nullptr ? reinterpret_cast<T*>(memory_ + floats_) : nullptr;
    floats_ += (count * static_cast<std::int64_t>(sizeof(T)) + kLine - 1) / kLine * Layer::kAlignment;
    return taken;
  }
  Matrix<float> matrix(std::int64_t rows, int cols) {
    const int stride = round_up(cols, Layer::kAlignment);
    return {take<float>(rows * stride), stride};
  }
  std::int64_t floats() const { return floats_; }

 private:
  float* memory_;
  std::int64_t floats_ = 0;
};

}  // namespace acerlab::kernels::cpu
