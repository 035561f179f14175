// acerlab chat
#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "app/chat.h"
#include "app/commands.h"
#include "app/progress.h"
#include "engine/error.h"

namespace acerlab::app {
namespace {

/// A front end waits for each answer, so none may linger in a buffer.
void show(const std::string& text) {
  if (!(std::cout << text << std::flush)) throw std::runtime_error("cannot write to standard output");
}

void serve(Chat& chat) {
  for (std::string line; std::getline(std::cin, line);) {
    try {
      show(chat.json(chat.answer(ChatRequest::parse(line))).text() + '\n');
    } catch (const InputError& error) {
      show(Json{{{"error", error.what()}}}.text() + '\n');
    }
  }
}

void talk(Chat& chat) {
  const bool terminal = isatty(STDIN_FILENO) != 0;
  const auto prompt = [terminal] { show(terminal ? "\nyou     " : ""); };
  show(chat.text({}));
  prompt();
  for (std::string line; std::getline(std::cin, line); prompt()) {
    const std::string command = canonical(line);
    if (command == "/quit") return;
    if (command.empty()) continue;
    if (!terminal) show("\n");
    try {
      show(chat.text(chat.answer({command == "/restart", {{line}}})));
      if (chat.over()) show('\n' + chat.text(chat.answer({.restart = true})));
    } catch (const InputError& error) {
      show(fmt::format("error   {}\n", error.what()));
    }
  }
  show(terminal ? "\n" : "");
}

Report chat(const Arguments& flags) {
  Chat chat(flags);
  announce("Task", chat.task().text());
  if (is_on(flags, "json")) {
    serve(chat);
  } else {
    announce("Type", "words or dialogue acts; /restart starts again, and /quit or Ctrl-D ends\n");
    talk(chat);
  }
  return {};
}

}  // namespace

Command chat_command() {
  return {"chat",
          "Talk to a run's policy",
          "With --json, each line of input is an n-best list, and gets one line in reply.\n\n"
          "Examples:\n"
          "  acerlab chat runs/restaurants-env1-1 --explain\n"
          R"x(  echo '[{"act": "inform(food=thai)", "confidence": 0.8}]' | acerlab chat runs/noisy --json)x",
          {{.name = "run", .value = "DIR", .help = "A run's folder", .positional = true},
           {"explain", "", "Show the belief, and the likeliest actions with their Q"},
           {"seed", "S", "Whose policy to talk to; the run's first, if not given"},
           {"domain", "FILE", "Another edition of the run's table"}},
          chat};
}

}  // namespace acerlab::app
