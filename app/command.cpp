#include "app/command.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdio>
#include <new>
#include <system_error>

#include "engine/error.h"

namespace acerlab::app {
namespace {

constexpr int kBadInput = 2;
constexpr int kHelpColumn = 32;

void declare(CLI::App& parser, const Option& option) {
  const std::string flag = "--" + option.name;
  CLI::Option* const declared = option.value.empty()
                                    ? parser.add_flag(flag)
                                    : parser.add_option(option.positional ? option.name : flag);
  declared->description(option.help)->group(option.group)->take_last();
  declared->option_text(option.value.empty() ? " " : option.value);
}

void declare(CLI::App& program, const Command& command) {
  CLI::App& parser = *program.add_subcommand(command.name, command.summary);
  parser.group("Commands")->footer(command.examples);
  for (const Option& option : command.options) declare(parser, option);
}

[[noreturn]] void refuse_stray(const Command& command, const std::string& word) {
  std::vector<std::string> flags{"--help"};
  for (const Option& option : command.options) {
    if (!option.positional) flags.push_back("--" + option.name);
  }
  const std::string meant = word.starts_with('-') ? nearest(word.substr(0, word.find('=')), flags) : "";
  throw InputError(fmt::format("{} does not take '{}'; {}", command.name, word,
                               meant.empty() ? fmt::format("see acerlab {} --help", command.name)
                                             : fmt::format("did you mean {}?", meant)));
}

Arguments collect(const CLI::App& parser, const Command& command) {
  Arguments arguments;
  for (const Option& option : command.options) {
    const std::string name = option.positional ? option.name : "--" + option.name;
    const std::vector<std::string>& given = parser.get_option(name)->results();
    if (given.empty() && !option.positional) continue;
    // The parser takes whatever follows a flag for its value, even the next flag.
    if (given.empty() || given.back().empty() || given.back().starts_with("--")) {
      throw InputError(fmt::format("{} needs {}; see acerlab {} --help",
                                   option.positional ? command.name : name, option.value, command.name));
    }
    arguments[option.name] = {name, given.back()};
  }
  if (parser.remaining_size() > 0) refuse_stray(command, parser.remaining().front());
  return arguments;
}

/// What goes to standard output.
std::string respond(std::vector<Command> commands, int argc, const char* const* argv) {
  CLI::App program("Train and test dialogue policies with ACER, on the CPU or a GPU.", "acerlab");
  program.allow_extras()->require_subcommand(0, 1);
  program.set_help_flag("-h,--help", "Print this help");
  program.footer(
      "Each command has its own --help. The Python package adds `report`, which draws runs and studies.");
  program.get_formatter()->column_width(kHelpColumn);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  std::vector<std::string> names;
  for (Command& command : commands) {
    command.options.insert(command.options.begin(), {"json", "", "Print the result as one JSON object"});
    declare(program, command);
    names.push_back(command.name);
  }

  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return program.help();
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }

  if (program.remaining_size() > 0) {
    const std::string word = program.remaining().front();
    if (word == "report")
      throw InputError(
          "report is in the Python package; install that with pip install '.[report]', and use its acerlab");
    Value{"the command", word}.refuse(alternatives(names));
  }
  for (const Command& command : commands) {
    const CLI::App& parser = *program.get_subcommand(command.name);
    if (!parser.parsed()) continue;
    const Arguments arguments = collect(parser, command);
    const bool json = is_on(arguments, "json");
    const Report report = command.run(arguments);
    return json && !report.json.fields.empty() ? report.json.text() + '\n' : report.text;
  }
  throw InputError(fmt::format("name a command: {}; see acerlab --help", alternatives(names)));
}

int fail(int code, std::string message) {
  // A message may quote the user's text, line breaks and all.
  std::ranges::replace_if(
      message, [](unsigned char letter) { return letter < ' '; }, ' ');
  std::fprintf(stderr, "acerlab: %s\n", message.c_str());
  return code;
}

}  // namespace

int run_program(const std::vector<Command>& commands, int argc, const char* const* argv) {
  try {
    fmt::print("{}", respond(commands, argc, argv));
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "standard output");
    return EXIT_SUCCESS;
  } catch (const InputError& error) {
    return fail(kBadInput, error.what());
  } catch (const std::bad_alloc&) {
    return fail(EXIT_FAILURE, "out of memory; ask for fewer learners, or a smaller network, batch or replay");
  } catch (const std::exception& error) {
    return fail(EXIT_FAILURE, error.what());
  }
}

}  // namespace acerlab::app
