// What dialogues are about, and with whom: one domain or several, and the simulator of their users.
#pragma once

#include <vector>

#include "lab/tasks/task.h"
#include "sim/simulator.h"

namespace acerlab::lab {

/// The settings that give a table's columns their roles.
Options column_options();

/// The settings of the task, among a run's `saved` ones, that stay in force beside those `given`.
Settings inherited_task(const Settings& given, Settings saved);

/// Returns the defaults of a run on a user's tables, which give a policy that is fit to talk to. Other
/// domains keep the benchmark's defaults.
Settings table_defaults(const Settings& given);

struct DialogueTask : Task {
  /// Its dialogues take the config's domains and environments in turn.
  explicit DialogueTask(const Config& config);
  /// A saved run's, as far as `given` does not change it. For a flat network, another table that has the
  /// run's search slots among its columns is searched by them, whatever its rows would suggest.
  static DialogueTask of_run(const Settings& saved, const Settings& given);

  const TaskKind& kind() const override { return kDialogueTask; }
  const rl::Environment& environment() const override { return simulator; }
  /// Such as "restaurants-env1".
  std::string name() const override;
  /// Such as "restaurants, env 1: 268 belief cells, 1,035 master actions".
  std::string description() const override;
  std::vector<std::string> assumptions() const override;
  /// Plays the handcrafted policy.
  std::optional<rl::Score> baseline(const std::vector<std::uint64_t>& seeds, int dialogues) const override {
    return handcrafted(seeds, dialogues);
  }
  rl::Score handcrafted(const std::vector<std::uint64_t>& seeds, int dialogues) const;
  std::string pretrain(const Config& config, rl::Trainer& trainer) const override;

  sim::Settings settings;  ///< with the first of `envs`
  std::vector<int> envs;
  std::vector<sim::Domain> domains;  ///< of `random`, only its first table
  sim::Simulator simulator;
};

}  // namespace acerlab::lab
