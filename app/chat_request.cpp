#include "app/chat_request.h"

#include <fmt/core.h>

#include "engine/error.h"
#include "engine/json.h"

namespace acerlab::app {
namespace {

using Tree = nlohmann::json;

[[noreturn]] void refuse(std::string_view cause) {
  throw InputError(fmt::format(
      R"x({}; send [{{"act": "inform(slot=value)", "confidence": 0.8}}, ...] or {{"restart": true}})x",
      cause));
}

sim::Utterance utterance(const Tree& entry) {
  if (!entry.is_object() || entry.contains("act") == entry.contains("text"))
    refuse(R"(an entry must be an object with either "act" or "text")");
  sim::Utterance utterance;
  for (const auto& [key, value] : entry.items()) {
    if (key == "confidence" && value.is_number()) {
      utterance.confidence = value;
    } else if ((key == "act" || key == "text") && value.is_string()) {
      utterance.text = value;
    } else {
      refuse(fmt::format("an entry cannot have {:?} as a JSON {}", key, value.type_name()));
    }
  }
  return utterance;
}

}  // namespace

ChatRequest ChatRequest::parse(const std::string& line) {
  const Tree tree = parse_json(line, /*throws=*/false);
  if (tree.is_discarded()) refuse("the line is not JSON in UTF-8");
  if (tree == Tree{{"restart", true}}) return {.restart = true};
  if (!tree.is_array()) refuse("the line is not a list");
  ChatRequest request;
  for (const Tree& entry : tree) request.list.push_back(utterance(entry));
  return request;
}

}  // namespace acerlab::app
