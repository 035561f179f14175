#include "app/command.h"

#include <fmt/core.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cstdio>
#include <new>
#include <span>
#include <system_error>

#include "lab/runs/self_check.h"
#include "lab/studies/ranks.h"
#include "worlds/compiler.h"

namespace acerlab::app {
namespace {

constexpr int kBadInput = 2;
constexpr int kHelpColumn = 32;

void declare(CLI::App& parser, const lab::Option& option, const std::string& name) {
  CLI::Option* const declared = option.placeholder.empty() ? parser.add_flag(name) : parser.add_option(name);
  declared->description(
      option.default_text.empty() ? option.help : fmt::format("{} [{}]", option.help, option.default_text));
  declared->group(option.heading)
      ->take_last()
      ->option_text(option.placeholder.empty() ? " " : option.placeholder);
}

void declare(CLI::App& program, const Command& command) {
  CLI::App& parser = *program.add_subcommand(command.name, command.summary);
  parser.group("Commands")->footer(command.examples);
  if (!command.operand.name.empty()) declare(parser, command.operand, command.operand.name);
  for (const lab::Option& flag : command.flags)
    declare(parser, flag, "--" + flag.name + (flag.alias.empty() ? "" : ",--" + flag.alias));
}

[[noreturn]] void refuse_stray(const Command& command, const std::string& word) {
  std::vector<std::string> flags{"--help"};
  for (const lab::Option& flag : command.flags) flags.push_back("--" + flag.name);
  const std::string meant = word.starts_with('-') ? lab::nearest(word.substr(0, word.find('=')), flags) : "";
  throw InputError("{} does not take '{}'; {}", command.name, word,
                   meant.empty() ? fmt::format("see acerlab {} --help", command.name)
                                 : fmt::format("did you mean {}?", meant));
}

Settings collect(const CLI::App& parser, const Command& command) {
  Settings settings;
  const auto take = [&](const lab::Option& option, const std::string& name, const std::string& needer) {
    const std::vector<std::string>& given = parser.get_option(name)->results();
    // CLI11 takes whatever follows a flag as its value, even the next flag.
    if (given.empty() || given.back().empty() || given.back().starts_with("--"))
      throw InputError("{} needs {}; see acerlab {} --help", needer, option.placeholder, command.name);
    settings[option.name] = lab::Value::parse(given.back(), option.type, option.takes_list).from(name);
  };
  if (!command.operand.name.empty()) take(command.operand, command.operand.name, command.name);
  for (const lab::Option& flag : command.flags) {
    if (const std::string name = "--" + flag.name; parser.count(name) > 0) take(flag, name, name);
  }
  if (parser.remaining_size() > 0) refuse_stray(command, parser.remaining().front());
  return settings;
}

/// Parses the arguments, runs the command, and returns the text for standard output.
std::string respond(std::vector<Command> commands, int argc, const char* const* argv) {
  CLI::App program("Train, test, benchmark and profile reinforcement learners, on the CPU or a GPU.",
                   "acerlab");
  program.allow_extras()->require_subcommand(0, 1);
  program.set_help_flag("-h,--help", "Print this help");
  program.set_version_flag("--version", "acerlab " ACERLAB_VERSION, "Print the version");
  program.footer(
      "Each command has its own --help. The Python package adds `report`, which draws runs and studies.");
  program.get_formatter()->column_width(kHelpColumn);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  std::vector<std::string> names;
  for (Command& command : commands) {
    command.flags.insert(command.flags.begin(), {"json", "", "Print the result as one JSON object"});
    declare(program, command);
    names.push_back(command.name);
  }

  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return program.help();
  } catch (const CLI::CallForVersion&) {
    return program.version() + '\n';
  } catch (const CLI::ParseError& error) {
    throw InputError("{}; see --help", error.what());
  }

  if (program.remaining_size() > 0) {
    const std::string word = program.remaining().front();
    if (word == "report")
      throw InputError(
          "report is in the Python package; install that with pip install '.[report]', and use its acerlab");
    lab::Value(word).from("the command").refuse(lab::alternatives(names));
  }
  for (const Command& command : commands) {
    const CLI::App& parser = *program.get_subcommand(command.name);
    if (!parser.parsed()) continue;
    const Settings given = collect(parser, command);
    const bool json = is_on(given, "json");
    const Report report = command.run(given);
    return json && !report.json.is_null() ? json_text(report.json) + '\n' : report.text;
  }
  throw InputError("name a command: {}; see acerlab --help", lab::alternatives(names));
}

int fail(int code, std::string message, bool has_lines = false) {
  // A message may quote user input, so replace control characters to keep it on one line.
  std::ranges::replace_if(
      message, [=](unsigned char letter) { return letter < ' ' && !(has_lines && letter == '\n'); }, ' ');
  std::fprintf(stderr, "acerlab: %s\n", message.c_str());
  return code;
}

/// Re-executes this command with `--kernels plain`, the simple GPU kernels. Returns only if it cannot.
void restart_with_plain_kernels(const lab::GpuLost& lost, std::span<const char* const> words) {
  if (lab::Ranks::launched()) return;  // a restarted process could not rejoin its MPI job
  console().announce(
      "Warning",
      fmt::format(
          "the tuned kernels failed the start-up check: {}; going on with --kernels plain in a new process",
          lost.failure));
  std::vector<const char*> again(words.begin(), words.end());
  again.insert(again.end(), {"--kernels", "plain", nullptr});
  execv("/proc/self/exe", const_cast<char* const*>(again.data()));
}

}  // namespace

int run_program(const std::vector<Command>& commands, int argc, const char* const* argv) {
  try {
    fmt::print("{}", respond(commands, argc, argv));
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "standard output");
    return EXIT_SUCCESS;
  } catch (const worlds::CompileError& error) {
    return fail(kBadInput, error.what(), /*has_lines=*/true);
  } catch (const InputError& error) {
    return fail(kBadInput, lab::message_of(error));
  } catch (const lab::GpuLost& lost) {
    restart_with_plain_kernels(lost, std::span(argv, argc));
    return fail(EXIT_FAILURE, lost.what());
  } catch (const std::bad_alloc&) {
    return fail(EXIT_FAILURE, "out of memory; ask for fewer learners, or a smaller network, batch or replay");
  } catch (const std::exception& error) {
    return fail(EXIT_FAILURE, error.what());
  }
}

}  // namespace acerlab::app
