// The program is a list of commands. Each is one file, and one line of main.cpp.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "app/json.h"
#include "app/value.h"

namespace acerlab::app {

struct Option {
  std::string name;   ///< without the dashes
  std::string value;  ///< what --help calls its value, such as "N"; empty for a switch
  std::string help;
  std::string group = "Options";
  bool positional = false;  ///< whether it is required, and given without its name
};

/// The options that the user gave, by name. A switch that is on has the text "true".
using Arguments = std::map<std::string, Value>;

/// What a command found. Standard output gets the text or, with --json, the object if it has fields.
struct Report {
  std::string text;
  Json json;
};

struct Command {
  std::string name;
  std::string summary;
  std::string examples;         ///< for the end of --help
  std::vector<Option> options;  ///< besides --help and --json
  /// Progress goes to standard error. An InputError exits with 2, and any other exception with 1.
  std::function<Report(const Arguments&)> run;
};

/// Runs the command that the arguments name, prints its report or one line of error, and gives the exit code.
int run_program(const std::vector<Command>& commands, int argc, const char* const* argv);

/// Whether a switch was given.
inline bool is_on(const Arguments& arguments, const std::string& name) {
  return arguments.contains(name) && arguments.at(name).is_on();
}

/// The number given for an option, or `usual` if there is none.
template <class T>
T number_or(const Arguments& arguments, const std::string& name, const Range& range, T usual) {
  return arguments.contains(name) ? arguments.at(name).number<T>(range) : usual;
}

}  // namespace acerlab::app
