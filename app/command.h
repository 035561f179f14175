// The program is a list of commands. Each is one file, which turns what `lab` or `bench` found into text.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engine/json.h"
#include "lab/runs/callbacks.h"
#include "lab/settings/setting.h"

namespace acerlab::app {

using Json = nlohmann::ordered_json;
using lab::counted;
using lab::Options;
using lab::Settings;
using lab::Type;

/// What a command found. Standard output gets the text or, with --json, the object if there is one.
struct Report {
  std::string text;
  Json json;
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;  ///< for the end of --help
  Options flags;         ///< besides --help and --json
  /// Gets the flags that were given, and the operand. An InputError exits with 2, and any other exception
  /// with 1.
  std::function<Report(const Settings&)> run;
  lab::Option operand;  ///< if it has a name, it is required, and given without that name
};

Command train_command();
Command eval_command();
Command sweep_command();
Command domain_command();
Command chat_command();
Command bench_command();
Command profile_command();

/// They write progress to standard error.
lab::Callbacks console();
/// The same, and once the work has started, Ctrl-C or SIGTERM asks it to save and stop.
lab::Callbacks stoppable_console();

/// Runs the command that the arguments name, prints its report or one line of error, and gives the exit code.
int run_program(const std::vector<Command>& commands, int argc, const char* const* argv);

}  // namespace acerlab::app
