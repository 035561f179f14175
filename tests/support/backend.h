// Tests that run on every back end.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "engine/device.h"
#include "kernels/probe.h"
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
  Kernels kernels = Kernels::kTuned;

  Device device() const { return is_cuda ? Device::cuda().with_kernels(kernels) : Device::cpu(); }

  friend std::ostream& operator<<(std::ostream& out, const Backend& backend) { return out << backend.name; }
};

/// Each instruction set of this CPU, and the GPU with each set of kernels. In an emulated program, the
/// emulator in each thread order, and once more with the plain kernels.
std::vector<Backend> backends();

/// What the emulator has counted, or nothing in a program that has no emulator.
std::optional<emulator::Counters> emulator_counters();

/// The kernels that `work` launches on this thread, by the name of the op or of its part.
std::vector<std::pair<std::string, kernels::KernelUse>> launches_of(const std::function<void()>& work);

/// Skips where its back end is a GPU and there is none.
class BackendTest : public ::testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
  void TearDown() override;
  static Device device();
  /// Whether this is the one back end of its program on which to run what takes the emulator long.
  static bool is_main_gpu() { return GetParam().name == "gpu" || GetParam().name == "emulated_random"; }
};

}  // namespace acerlab::test
