// What bench and profile both read from their flags: what to run, and where.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "app/command.h"
#include "bench/training.h"
#include "bench/workload.h"
#include "lab/runs/hardware.h"
#include "lab/settings/config.h"

namespace acerlab::app {

/// The settings that shape acerlab's own workloads and runs. A workload file fixes them all.
const std::vector<std::string>& shape_settings();
/// Those, and the other options that a BenchSetup reads.
Options setup_options();

/// An InputError if the flag `name` was given with any of `others`.
void refuse_together(const Settings& flags, const std::string& name, const std::vector<std::string>& others);

struct BenchSetup {
  explicit BenchSetup(const Settings& flags);

  /// The file of --workload, or acerlab's own.
  ArrayFile workload_file() const;
  bench::Workload workload(const ArrayFile& file) const;
  bench::Training training() const;
  /// Such as "slots, 130 x 50, batch 64, 8 learners".
  std::string describe(const rl::Spaces& spaces, const rl::Settings& settings) const;
  /// Says what the device is, and if it is the emulator, that its times mean nothing.
  void announce_device() const;

  Settings flags;
  lab::Config config;
  int learners;
  lab::Hardware hardware;
  sim::Simulator simulator;
};

}  // namespace acerlab::app
