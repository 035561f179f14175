#include "tests/support/backend.h"

namespace acerlab::test {

std::vector<Backend> backends() {
  using emulator::Order;
  const auto in = [](Order order) {
    return [order](bool chosen) {
      emulator::set_order(chosen ? order : Order::kForward);
      emulator::set_card({});
    };
  };
  return {{"emulated_forward", true, in(Order::kForward)},
          {"emulated_reverse", true, in(Order::kReverse)},
          {"emulated_random", true, in(Order::kRandom)},
          {"emulated_plain", true, in(Order::kRandom), Kernels::kPlain}};
}

std::optional<emulator::Counters> emulator_counters() { return emulator::counters(); }

}  // namespace acerlab::test
