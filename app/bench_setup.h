// What bench and profile both read from their flags: what to run, and where.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/config.h"
#include "app/hardware.h"
#include "bench/training.h"
#include "bench/workload.h"

namespace acerlab::app {

/// The settings that shape acerlab's own workloads and runs. A workload file fixes them all.
const std::vector<std::string>& shape_settings();
/// Those, and the other options that a BenchSetup reads.
std::vector<Option> setup_options();

/// An InputError if the flag `name` was given with any of `others`.
void refuse_together(const Arguments& flags, const std::string& name, const std::vector<std::string>& others);

struct BenchSetup {
  explicit BenchSetup(const Arguments& flags);

  /// The file of --workload, or acerlab's own.
  ArrayFile workload_file() const;
  bench::Workload workload(const ArrayFile& file) const;
  bench::Training training() const;
  /// Such as "slots, 130 x 50, batch 64, 8 learners".
  std::string describe(const rl::Spaces& spaces, const rl::Settings& settings) const;
  /// Says what the device is, and if it is the emulator, that its times mean nothing.
  void announce_device() const;

  Arguments flags;
  Config config;
  int learners;
  Hardware hardware;
  sim::Simulator simulator;
};

}  // namespace acerlab::app
