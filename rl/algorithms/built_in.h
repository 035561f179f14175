// To add a built-in algorithm, write its file in this folder, then declare and list it below.
#pragma once

#include <vector>

#include "rl/algorithm.h"

namespace acerlab::rl {

Algorithm acer();
Algorithm acer_composed();
Algorithm a2c();
Algorithm a2c_er();
Algorithm dqn();
Algorithm enac();
Algorithm enac_er();
Algorithm gp();
Algorithm gptd();
Algorithm ktd();

inline std::vector<Algorithm> built_in_algorithms() {
  return {acer(), acer_composed(), a2c(), a2c_er(), dqn(), enac(), enac_er(), gp(), gptd(), ktd()};
}

}  // namespace acerlab::rl
