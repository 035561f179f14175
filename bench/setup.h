// Turns the flags of a benchmark or profile into the hardware to use and the work to time: either a workload
// (one fixed network and batch; see bench/workload.h) or a training run.
#pragma once

#include <string>
#include <vector>

#include "bench/training.h"
#include "bench/workload.h"
#include "lab/runs/hardware.h"
#include "lab/settings/config.h"

namespace acerlab::bench {

/// Returns the settings that size the built-in workloads and runs. A workload file determines them all.
const std::vector<std::string>& shape_settings();
/// Returns every option that Setup reads, including the shape settings.
lab::Options setup_options();

/// Throws InputError if the flag `name` was given together with any of `others`.
void refuse_together(const lab::Settings& flags, const std::string& name,
                     const std::vector<std::string>& others);

struct Setup {
  enum class Algorithms { kOnEngine, kAny };
  explicit Setup(const lab::Settings& flags, Algorithms allowed = Algorithms::kOnEngine);

  /// A workload holds a plain MLP and its own hyperparameters, so other networks and presets cannot use one.
  bool has_workloads() const {
    return config.training.architecture.network == rl::NetworkKind::kFlat && !flags.contains("preset");
  }
  /// Returns the file named by --workload, or else a built-in workload.
  ArrayFile workload_file() const;
  bench::Workload workload(const ArrayFile& file) const;
  bench::Training training() const;
  /// Returns a label such as "slots, 130 x 50, batch 64, 8 learners".
  std::string describe(const rl::Spaces& spaces, const rl::Settings& settings) const;
  /// Returns how many CPU cores the learners would keep busy on an idle machine, or 0 on a GPU.
  double busy_cores() const;
  /// Logs the device, with a warning that the times are meaningless if it is the CUDA emulator.
  void announce_device(const lab::Callbacks& callbacks) const;

  lab::Settings flags;
  lab::Config config;
  int learners;
  lab::Hardware hardware;
  sim::Simulator simulator;
};

/// Returns a sentence that reports CPU time as a share of wall time, and warns if the cores were contended.
std::string describe_cpu_share(double share);

}  // namespace acerlab::bench
