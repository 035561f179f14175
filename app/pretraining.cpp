#include "app/pretraining.h"

#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "engine/error.h"
#include "engine/json.h"
#include "sim/examples.h"

namespace acerlab::app {
namespace {

using Tree = nlohmann::json;

/// Empty if it is null or absent.
std::string act_in(const Tree& exchange, const char* key) {
  if (!exchange.contains(key) || exchange[key].is_null()) return {};
  if (!exchange[key].is_string()) throw InputError(fmt::format("its {:?} must be an act in quotes", key));
  return exchange[key];
}

std::vector<rl::Example> examples_in(const sim::Model& model, const std::string& line) {
  const Tree dialogue = parse_json(line, /*throws=*/false);
  if (!dialogue.contains("exchanges") || !dialogue["exchanges"].is_array())
    throw InputError(
        R"(it is no JSON object with a list of "exchanges"; eval --transcripts writes such lines)");
  if (dialogue.contains("success") && dialogue["success"] == false) return {};
  std::vector<sim::Transcript::Exchange> exchanges;
  for (const Tree& exchange : dialogue["exchanges"])
    exchanges.push_back({act_in(exchange, "system"), act_in(exchange, "user"), act_in(exchange, "heard")});
  return sim::transcript_examples(model, exchanges);
}

std::vector<rl::Example> read_examples(const sim::Model& model, const std::string& path) {
  std::ifstream file(path);
  if (!file || std::filesystem::is_directory(path))
    throw InputError(fmt::format("cannot read {}; give --pretrain a number, or a file of transcripts", path));
  std::vector<rl::Example> examples;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (canonical(line).empty()) continue;
    try {
      std::ranges::move(examples_in(model, line), std::back_inserter(examples));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", path, number, error.what()));
    }
  }
  if (examples.empty())
    throw InputError(fmt::format("{} has no turn to imitate; give it dialogues that did not fail", path));
  return examples;
}

std::string pretrain(const Config& config, const sim::Simulator& simulator, rl::Trainer& trainer) {
  const auto& [dialogues, transcripts, updates] = config.pretraining;
  if (transcripts) {
    const std::vector<rl::Example> examples = read_examples(simulator.model(), *transcripts);
    trainer.pretrain([&](int /*learner*/) { return std::vector(examples); }, updates);
    return fmt::format("imitated {} of {}", counted(examples.size(), "turn"), *transcripts);
  }
  const std::vector<std::uint64_t> seeds = trainer.seeds();
  trainer.pretrain(
      [&](int learner) {
        return sim::handcrafted_examples(simulator.model(), seeds[learner], config.pretraining.dialogues);
      },
      updates);
  return "imitated " + counted(dialogues, "handcrafted dialogue");
}

}  // namespace

Pretrain pretrainer(const Config& config, const sim::Simulator& simulator) {
  return [&](rl::Trainer& trainer) { return pretrain(config, simulator, trainer); };
}

}  // namespace acerlab::app
