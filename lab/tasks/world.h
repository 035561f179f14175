// The task for a world: an environment in one header, which runs on either device (docs/worlds.md).
#pragma once

#include <functional>
#include <string>

#include "lab/tasks/task.h"
#include "worlds/environment.h"

namespace acerlab::lab {

/// A world's code, before any setting is applied to it.
struct World {
  using Note = std::function<void(const std::string& line)>;

  /// Compiles the header that the setting `world` names, or takes it from the cache. A header is code, so
  /// `given` must come from the user, and never from a run's folder. `note` is told of each compilation, of
  /// which that for a GPU waits until one is used.
  static World compile(const Settings& given, const Note& note = {});

  /// Returns the defaults of a new run, for the settings that are not `given`. It first plays random episodes
  /// under the world's checks, and throws InputError if they fail.
  Settings defaults(const Settings& given) const;
  /// Returns the default device, which is the CPU if the world cannot run on a GPU. Throws InputError if
  /// `given` asks for a GPU all the same.
  Settings hardware(const Settings& given) const;
  /// Reads the settings `constants` and `check-world` into the options.
  worlds::Environment environment(const Settings& given, worlds::Environment::Options options = {}) const;

  std::string name;
  worlds::Program program;
  std::string digest;  ///< empty if the world is part of the calling program
  worlds::Environment::ForGpu for_gpu;
};

/// Returns the settings that `World::compile` and `World::environment` read.
inline Options world_options() { return options_named({"world", "constants", "check-world"}); }

/// Adds to `given` those constants of the `saved` run that it does not set itself.
void inherit_constants(Settings& given, const Settings& saved);

std::string describe(const worlds::Environment& environment);

class WorldTask : public Task {
 public:
  /// Throws InputError if the config cannot be trained on it, or was made for another version of it.
  WorldTask(const World& world, const Config& config);

  const TaskKind& kind() const override { return kWorldTask; }
  const rl::Environment& environment() const override { return environment_; }
  const rl::Environment& reproducible_environment() const override { return brief_; }
  std::string name() const override { return name_; }
  std::string description() const override { return describe(environment_); }

 private:
  std::string name_;
  worlds::Environment environment_;
  worlds::Environment brief_;  // has short episodes, since two devices that round differently drift apart
};

}  // namespace acerlab::lab
