// The `acerlab` program is a list of commands, one per file, which format the results of lab/ and bench/.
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

/// A command's output. Standard output gets `text`, or with --json gets `json` unless that is null.
struct Report {
  std::string text;
  Json json;
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;  ///< printed at the end of --help
  Options flags;         ///< besides --help and --json
  /// Receives the given flags and the operand. The exit code is 2 for InputError and 1 for other exceptions.
  std::function<Report(const Settings&)> run;
  lab::Option operand;  ///< a required positional argument, unless its name is empty
};

Command train_command();
Command eval_command();
Command sweep_command();
Command domain_command();
Command fit_errors_command();
Command chat_command();
Command bench_command();
Command profile_command();

/// Returns callbacks that write progress to standard error.
lab::Callbacks console();
/// Like `console`, but once the work has started, Ctrl-C or SIGTERM makes it save and stop.
lab::Callbacks stoppable_console();

/// Runs the command that the arguments name, prints its report or error, and returns the exit code.
int run_program(const std::vector<Command>& commands, int argc, const char* const* argv);

}  // namespace acerlab::app
