// What bench and profile read from their flags (bench_setup.cpp), and what bench prints (bench_report.cpp).
#pragma once

#include <map>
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
  /// As in a Measurement, for its learners.
  double busy_cores() const;
  /// Says what the device is, and if it is the emulator, that its times mean nothing.
  void announce_device() const;

  Settings flags;
  lab::Config config;
  int learners;
  lab::Hardware hardware;
  sim::Simulator simulator;
};

struct Measurement {
  std::string name;
  std::string unit;  ///< "updates" or "dialogues"
  bench::Rate rate;
  int turns = 0;     ///< in an update
  double cores = 1;  ///< that the work keeps busy when nothing else wants them; 0 on a GPU
};

/// Compares the CPU time that timed work got with what it would have had on idle cores.
std::string describe_cpu_share(double share);

/// The median rates of an earlier `bench --json`, by name. Any other file is an InputError.
using Baseline = std::map<std::string, double>;
Baseline read_baseline(const std::string& path);

/// A row each, with its ratio to the baseline if there is one. The JSON starts with the first row's figures.
Report report_rates(const std::vector<Measurement>& measurements, const Baseline& baseline);
Report report_ratios(const std::vector<bench::Ratio>& ratios);

}  // namespace acerlab::app
