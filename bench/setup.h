// What a benchmark or a profile runs, and on what hardware, as its settings say.
#pragma once

#include <string>
#include <vector>

#include "bench/training.h"
#include "bench/workload.h"
#include "lab/runs/hardware.h"
#include "lab/settings/config.h"

namespace acerlab::bench {

/// The settings that shape acerlab's own workloads and runs. A workload file fixes them all.
const std::vector<std::string>& shape_settings();
/// Those, and the other options that a Setup reads.
lab::Options setup_options();

/// An InputError if the flag `name` was given with any of `others`.
void refuse_together(const lab::Settings& flags, const std::string& name,
                     const std::vector<std::string>& others);

struct Setup {
  explicit Setup(const lab::Settings& flags);

  /// A workload describes a flat network and its own scalars, so anything else is timed in training.
  bool has_workloads() const {
    return config.training.architecture.network == rl::NetworkKind::kFlat && !flags.contains("preset");
  }
  /// The file of --workload, or acerlab's own.
  ArrayFile workload_file() const;
  bench::Workload workload(const ArrayFile& file) const;
  bench::Training training() const;
  /// Such as "slots, 130 x 50, batch 64, 8 learners".
  std::string describe(const rl::Spaces& spaces, const rl::Settings& settings) const;
  /// Returns how many cores its learners keep busy when nothing else wants them, which on a GPU is 0.
  double busy_cores() const;
  /// Says what the device is, and if it is the emulator, that its times mean nothing.
  void announce_device(const lab::Callbacks& callbacks) const;

  lab::Settings flags;
  lab::Config config;
  int learners;
  lab::Hardware hardware;
  sim::Simulator simulator;
};

/// Compares the CPU time that timed work got with what it would have had on idle cores.
std::string describe_cpu_share(double share);

}  // namespace acerlab::bench
