// Division by a number that is known in advance, which a GPU would otherwise take some twenty instructions
// for.
#pragma once

#include <bit>
#include <cstdint>

#include "kernels/view.h"

namespace acerlab::kernels {

/// Divides by multiplying (Granlund and Montgomery 1994). It is exact for every int that is not negative.
class Divisor {
 public:
  Divisor() = default;
  explicit Divisor(int divisor)
      : shift_(std::bit_width(divisor - 1U)),
        factor_(static_cast<unsigned>(((std::uint64_t{1} << (31U + shift_)) - 1) / divisor + 1)) {}
  ACERLAB_HD int divide(int dividend) const {
    return static_cast<int>(static_cast<unsigned>(std::uint64_t{2U * dividend} * factor_ >> 32U) >> shift_);
  }

 private:
  unsigned shift_ = 0, factor_ = 1U << 31U;
};

}  // namespace acerlab::kernels
