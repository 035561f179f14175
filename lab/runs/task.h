// What dialogues are about, and with whom: a domain, and the simulator of its users.
#pragma once

#include <vector>

#include "lab/settings/config.h"
#include "sim/simulator.h"

namespace acerlab::lab {

/// The settings of the task, among a run's `saved` ones, that stay in force beside those `given`.
Settings inherited_task(const Settings& given, Settings saved);

struct Task {
  explicit Task(const Config& config) : Task(config.task, sim::load_domain(config.domain, config.columns)) {}
  Task(const sim::Settings& settings, sim::Domain domain);
  /// A saved run's, as far as `given` does not change it. Another table that has the run's search slots among
  /// its columns is searched by them, whatever its rows would suggest.
  static Task of_run(const Settings& saved, const Settings& given);

  /// Such as "restaurants, env 1: 268 belief cells, 1,035 master actions".
  std::string text() const;
  /// The handcrafted policy's mean over the test dialogues of each of `seeds`.
  sim::Score handcrafted(const std::vector<std::uint64_t>& seeds, int dialogues) const;

  sim::Settings settings;
  sim::Domain domain;
  sim::Simulator simulator;
};

}  // namespace acerlab::lab
