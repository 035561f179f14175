// Generates synthetic CSV tables of any shape for tests.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "kernels/random.h"

namespace acerlab::test {

/// Returns a table with the columns name, phone, price, s0, s1 and so on, where column s<i> draws from
/// `values[i]` distinct values. A longer table with the same `values` starts with the shorter one's rows.
inline std::string invented_table(int rows, const std::vector<int>& values) {
  kernels::Random random(7, kernels::Purpose::kTables, 0);
  std::string text = "name,phone,price";
  for (std::size_t slot = 0; slot < values.size(); ++slot) text += fmt::format(",s{}", slot);
  for (int row = 0; row < rows; ++row) {
    text += fmt::format("\nplace {},0{},{}", row, 7000 + row, 20 + random.below(400));
    for (const int count : values) text += fmt::format(",v{}", random.below(count));
  }
  return text + '\n';
}

}  // namespace acerlab::test
