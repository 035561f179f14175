// What dialogues are about, and with whom: one domain or several, and the simulator of their users.
#pragma once

#include <vector>

#include "lab/settings/config.h"
#include "sim/simulator.h"

namespace acerlab::lab {

/// The settings that give a table's columns their roles.
Options column_options();

/// The settings of the task, among a run's `saved` ones, that stay in force beside those `given`.
Settings inherited_task(const Settings& given, Settings saved);

struct Task {
  /// Its dialogues take the config's domains and environments in turn.
  explicit Task(const Config& config);
  /// A saved run's, as far as `given` does not change it. For a flat network, another table that has the
  /// run's search slots among its columns is searched by them, whatever its rows would suggest.
  static Task of_run(const Settings& saved, const Settings& given);

  /// Such as "restaurants, env 1: 268 belief cells, 1,035 master actions".
  std::string text() const;
  /// The handcrafted policy's mean over the test dialogues of each of `seeds`.
  sim::Score handcrafted(const std::vector<std::uint64_t>& seeds, int dialogues) const;

  /// Such as "restaurants-env1", for a folder.
  std::string name() const;
  /// The guesses in reading the tables that could be wrong.
  std::vector<std::string> assumptions() const;

  sim::Settings settings;  ///< with the first of `envs`
  std::vector<int> envs;
  std::vector<sim::Domain> domains;  ///< of `random`, only its first table
  sim::Simulator simulator;
};

}  // namespace acerlab::lab
