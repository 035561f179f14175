// Random numbers to fill a test's arrays with.
#pragma once

#include <vector>

#include "kernels/random.h"

namespace acerlab::test {

// Returns uniform values in an interval of `width` around 0. Equal counts and streams give equal values.
template <typename Real>
std::vector<Real> noise(int count, Real width, int stream = 0) {
  kernels::Random random(count, kernels::Purpose::kTables, stream);
  std::vector<Real> values(count);
  for (Real& value : values) value = width * (random.uniform() - Real{0.5});
  return values;
}

}  // namespace acerlab::test
