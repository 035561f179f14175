// Tests that run on every back end.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "engine/device.h"
#include "tests/emulator/emulator.h"

/// Declares a suite whose TEST_P cases run once on each back end, where they call `device()`.
#define ACERLAB_BACKEND_SUITE(Name)                                                  \
  class Name : public ::acerlab::test::BackendTest {};                               \
  INSTANTIATE_TEST_SUITE_P(, Name, ::testing::ValuesIn(::acerlab::test::backends()), \
                           ::testing::PrintToStringParamName());

namespace acerlab::test {

struct Backend {
  std::string name;
  bool is_cuda = false;
  /// Picks the instruction set or the thread order, or with `false` goes back to the usual one.
  std::function<void(bool)> select;

  friend std::ostream& operator<<(std::ostream& out, const Backend& backend) { return out << backend.name; }
};

/// Each instruction set of this CPU, and the GPU. In an emulated program, the emulator in each thread order.
std::vector<Backend> backends();

/// What the emulator has counted, or nothing in a program that has no emulator.
std::optional<emulator::Counters> emulator_counters();

/// Skips where its back end is a GPU and there is none.
class BackendTest : public ::testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
  void TearDown() override;
  static Device device();
};

}  // namespace acerlab::test
