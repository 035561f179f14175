#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <iostream>

#include "app/command.h"
#include "lab/runs/chat.h"

namespace acerlab::app {
namespace {

using lab::Chat;

std::string text_of(const Chat::Reply& reply) {
  std::string lines = reply.heard.empty() ? "" : fmt::format("heard   {}\n", reply.heard);
  if (!reply.ignored.empty()) lines += fmt::format("ignored {}\n", fmt::join(reply.ignored, "; "));
  for (const char* label = "belief"; const auto& [part, slot, value, belief] : reply.belief)
    lines += fmt::format("{:8}{:4.2f}  {} {}{}{}\n", std::exchange(label, ""), belief, part, slot,
                         slot.empty() || value.empty() ? "" : "=", value);
  for (const char* label = "actions"; const auto& [action, probability, q] : reply.candidates)
    lines += fmt::format("{:8}{:4.2f}  {}{}\n", std::exchange(label, ""), probability,
                         std::isnan(q) ? "" : fmt::format("Q {:5.1f}  ", q), action);
  return lines + fmt::format("system  {}\n        {}\n", reply.act, reply.sentence);
}

/// Writes and flushes, because a front end on a pipe waits for each answer.
void show(const std::string& text) {
  if (!(std::cout << text << std::flush)) throw std::runtime_error("cannot write to standard output");
}

void serve(Chat& chat) {
  for (std::string line; std::getline(std::cin, line);) {
    try {
      show(chat.answer_json(line) + '\n');
    } catch (const InputError& error) {
      show(json_text(Json{{"error", error.what()}}) + '\n');
    }
  }
}

void talk(Chat& chat) {
  const bool terminal = isatty(STDIN_FILENO) != 0;
  const auto prompt = [terminal] { show(terminal ? "\nyou     " : ""); };
  show(text_of(chat.restart()));
  prompt();
  for (std::string line; std::getline(std::cin, line); prompt()) {
    const std::string command = lab::canonical(line);
    if (command == "/quit") return;
    if (command.empty()) continue;
    if (!terminal) show("\n");
    try {
      const Chat::Reply reply = command == "/restart" ? chat.restart() : chat.answer({{line}});
      show(text_of(reply));
      if (reply.over) show('\n' + text_of(chat.restart()));
    } catch (const InputError& error) {
      show(fmt::format("error   {}\n", error.what()));
    }
  }
  show(terminal ? "\n" : "");
}

Report chat(const Settings& flags) {
  Chat chat(flags.at("run").text(), only(flags, lab::chat_options()));
  console().announce("Task", chat.task().description());
  console().announce("Assumed", chat.task().assumptions());
  if (is_on(flags, "json")) {
    serve(chat);
  } else {
    console().announce("Type", "words or dialogue acts; /restart starts again, and /quit or Ctrl-D ends\n");
    talk(chat);
  }
  return {};
}

}  // namespace

Command chat_command() {
  const char* const summary = "Talk about a table, to the policy that ships or to a run's";
  const char* const examples =
      "With --json, each line of input is an n-best list, and gets one line in reply.\n\n"
      "Examples:\n"
      "  acerlab chat examples/hotels.csv\n"
      "  acerlab chat handcrafted --domain examples/trains.csv\n"
      "  acerlab chat runs/restaurants-env1-1 --explain\n"
      R"x(  echo '[{"act": "inform(food=thai)", "confidence": 0.8}]' | acerlab chat runs/noisy --json)x";
  const lab::Option operand{"run", "DIR|TABLE|handcrafted",
                            "A run's folder, the rule-based policy, or a table for the policy that ships"};
  return {"chat", summary, examples, lab::chat_options(), chat, operand};
}

}  // namespace acerlab::app
