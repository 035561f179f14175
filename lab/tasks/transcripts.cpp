#include "lab/tasks/transcripts.h"

#include <fmt/core.h>

#include <array>

#include "assistant/language/examples.h"
#include "engine/error.h"
#include "engine/json.h"
#include "lab/settings/value.h"

namespace acerlab::lab {
namespace {

using OrderedTree = nlohmann::ordered_json;

OrderedTree text_or_null(const std::string& text) { return text.empty() ? OrderedTree() : OrderedTree(text); }

/// Returns the utterance stored under `key`, or "" if it is null or absent.
std::string act_in(const OrderedTree& exchange, const char* key) {
  if (!exchange.contains(key) || exchange[key].is_null()) return {};
  if (!exchange[key].is_string()) throw InputError("its {:?} must be an act in quotes", key);
  return exchange[key];
}

std::vector<rl::Example> examples_in(const sim::Model& model, const std::string& line) {
  const OrderedTree dialogue = parse_json<OrderedTree>(line, /*throws=*/false);
  if (!dialogue.contains("exchanges") || !dialogue["exchanges"].is_array())
    throw InputError(
        R"(it is no JSON object with a list of "exchanges"; eval --transcripts writes such lines)");
  if (dialogue.contains("success") && dialogue["success"] == false) return {};
  std::vector<sim::Transcript::Exchange> exchanges;
  for (const OrderedTree& exchange : dialogue["exchanges"])
    exchanges.push_back({act_in(exchange, "system"), act_in(exchange, "user"), act_in(exchange, "heard")});
  return assistant::transcript_examples(model, exchanges);
}

}  // namespace

const char* name_of(sim::Failure failure) {
  constexpr std::array<const char*, sim::kFailures> kNames{nullptr,      "system_left", "turn_limit",
                                                           "repetition", "wrong_venue", "user_gave_up"};
  return kNames.at(static_cast<int>(failure));
}

TranscriptFile::TranscriptFile(std::filesystem::path path) : path_(std::move(path)) {
  constexpr std::string_view kLineStart = R"({"seed":)";
  std::error_code error;
  if (is_regular_file(path_, error) && !is_empty(path_, error)) {
    std::string start(kLineStart.size(), ' ');
    std::ifstream(path_).read(start.data(), std::ssize(start));
    if (start != kLineStart)
      throw InputError("{} holds something other than transcripts; give --transcripts a new file",
                       path_.string());
  }
  file_.open(path_);
  if (!file_)
    throw InputError("cannot write {}; give --transcripts a file in a folder that exists", path_.string());
}

void TranscriptFile::add(std::uint64_t seed, std::uint64_t users, int dialogue,
                         const sim::Transcript& transcript) {
  OrderedTree exchanges = OrderedTree::array();
  for (const auto& [system, user, heard] : transcript.exchanges)
    exchanges.push_back({{"system", system}, {"user", text_or_null(user)}, {"heard", text_or_null(heard)}});
  const char* const cause = name_of(transcript.failure);
  const OrderedTree line{{"seed", seed},
                         {"users", users},
                         {"dialogue", dialogue},
                         {"goal", transcript.goal},
                         {"success", transcript.success},
                         {"failure", cause == nullptr ? OrderedTree() : OrderedTree(cause)},
                         {"reward", widen(transcript.reward)},
                         {"turns", transcript.turns},
                         {"exchanges", exchanges}};
  file_ << json_text(line) << '\n';
}

void TranscriptFile::close() {
  file_.close();
  if (!file_)
    throw std::runtime_error(fmt::format("cannot write all of {}; make room for it", path_.string()));
}

std::vector<rl::Example> read_examples(const sim::Model& model, const std::string& path) {
  std::ifstream file(path);
  if (!file || std::filesystem::is_directory(path))
    throw InputError("cannot read {}; give --pretrain a number, or a file of transcripts", path);
  std::vector<rl::Example> examples;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (canonical(line).empty()) continue;
    try {
      std::ranges::move(examples_in(model, line), std::back_inserter(examples));
    } catch (const InputError& error) {
      throw InputError("{}:{}: {}", path, number, error.what());
    }
  }
  if (examples.empty())
    throw InputError("{} has no turn to imitate; give it dialogues that did not fail", path);
  return examples;
}

}  // namespace acerlab::lab
