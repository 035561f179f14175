// Runs a test on every back end: each CPU instruction set and the GPU, or the CUDA emulator (tests/emulator).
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
  /// `select(true)` activates the back end's instruction set or thread order; `false` restores the default.
  std::function<void(bool)> select;
  Kernels kernels = Kernels::kTuned;

  Device device() const { return is_cuda ? Device::cuda().with_kernels(kernels) : Device::cpu(); }

  friend std::ostream& operator<<(std::ostream& out, const Backend& backend) { return out << backend.name; }
};

/// Returns each instruction set of this CPU, and the GPU with its tuned and its plain kernels. In an emulated
/// program, returns the emulator in each thread order, and once more with the plain kernels.
std::vector<Backend> backends();

/// Returns the emulator's call counts, or nullopt in a program that has no emulator.
std::optional<emulator::Counters> emulator_counters();

/// Returns the kernels that `work` launches on this thread, each with the name of its op or part of an op.
std::vector<std::pair<std::string, kernels::KernelUse>> launches_of(const std::function<void()>& work);

/// A fixture that activates its back end, and skips the test if that needs a GPU and there is none.
class BackendTest : public ::testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
  void TearDown() override;
  static Device device();
  /// Returns true for one GPU back end per program, so that tests which are slow to emulate run only once.
  static bool is_main_gpu() { return GetParam().name == "gpu" || GetParam().name == "emulated_random"; }
};

}  // namespace acerlab::test
