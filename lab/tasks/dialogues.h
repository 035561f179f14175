// The dialogue task: one or more domains, and the simulator of their users. docs/glossary.md defines domain,
// search slot, env, handcrafted and the flat network.
#pragma once

#include <vector>

#include "lab/tasks/task.h"
#include "sim/simulator.h"

namespace acerlab::lab {

/// Returns the settings that assign roles to a table's columns.
Options column_options();

/// Returns the task settings of a `saved` run that still apply, given the new settings in `given`.
Settings inherited_task(const Settings& given, Settings saved);

/// Returns the defaults for training on a user's CSV tables, which aim at a policy that people can talk to.
/// Returns none for other domains, which keep the PyDial benchmark's defaults.
Settings table_defaults(const Settings& given);

/// Reads a saved run's domains. Returns none if they cannot be read, since a policy can act without them.
std::vector<sim::Domain> saved_domains(const Settings& saved);

struct DialogueTask : Task {
  /// Successive dialogues cycle through the config's domains and envs.
  explicit DialogueTask(const Config& config);
  DialogueTask(const Config& config, std::vector<sim::Domain> loaded);
  /// Builds a saved run's task, with `given` overriding its settings. For a flat network, a new table keeps
  /// the run's search slots if it has those columns. `own` is the result of an earlier `saved_domains`.
  static DialogueTask of_run(const Settings& saved, const Settings& given,
                             const std::vector<sim::Domain>& own = {});

  const TaskKind& kind() const override { return kDialogueTask; }
  const rl::Environment& environment() const override { return simulator; }
  std::string name() const override;
  std::string description() const override;
  std::vector<std::string> assumptions() const override;
  std::optional<rl::Score> baseline(const std::vector<std::uint64_t>& seeds, int dialogues) const override {
    return handcrafted(seeds, dialogues);
  }
  rl::Score handcrafted(const std::vector<std::uint64_t>& seeds, int dialogues) const;
  std::string pretrain(const Config& config, rl::Trainer& trainer) const override;

  sim::Settings settings;  ///< the simulator's settings for the first of `envs`
  std::vector<int> envs;
  std::vector<sim::Domain> domains;  ///< for the domain `random`, only its first table
  sim::Simulator simulator;
};

}  // namespace acerlab::lab
