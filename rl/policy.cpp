#include "rl/policy.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "rl/actor.h"

namespace acerlab::rl {
namespace {

constexpr const char* kFormat = "acerlab policy 1";

using Names = std::vector<std::string>;

/// The metadata that says what a policy's inputs and outputs mean.
std::map<std::string, Names> names_in(const Spaces& spaces) {
  Names with_payload;
  for (std::size_t i = 0; i < spaces.summary_actions.size(); ++i) {
    if (spaces.has_payload[i]) with_payload.push_back(spaces.summary_actions[i]);
  }
  return {{"belief_cells", spaces.cells},
          {"summary_actions", spaces.summary_actions},
          {"payload_slots", spaces.payload_slots},
          {"actions_with_payload", with_payload}};
}

const std::string& text_of(const ArrayFile& file, const std::string& key) {
  const auto found = file.metadata.find(key);
  if (found == file.metadata.end())
    file.fail(fmt::format("it is not a policy: its metadata has no '{}'", key));
  return found->second;
}

void check_names(const ArrayFile& file, const std::string& key, const Names& wanted) {
  const auto stored = nlohmann::json::parse(text_of(file, key), nullptr, false);
  if (!stored.is_array()) file.fail(fmt::format("its metadata's '{}' is not a list of names", key));
  const char* remedy = "use the domain and the actions that it was trained on";
  if (stored.size() != wanted.size()) {
    file.fail(
        fmt::format("it has {} {}, but the task has {}; {}", stored.size(), key, wanted.size(), remedy));
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (const nlohmann::json name = wanted[i]; stored[i] != name) {
      file.fail(fmt::format("its {} have {} where the task has {}; {}", key, stored[i].dump(), name.dump(),
                            remedy));
    }
  }
}

}  // namespace

Policy Policy::read(const std::filesystem::path& path, const Spaces& spaces) {
  const ArrayFile file = ArrayFile::read(path);
  if (text_of(file, "format") != kFormat) {
    file.fail(
        fmt::format("its format is '{}', and this version reads '{}'", text_of(file, "format"), kFormat));
  }
  for (const auto& [key, names] : names_in(spaces)) check_names(file, key, names);
  const std::string& head = text_of(file, "payload_head");
  if (head != "joint" && head != "slots")
    file.fail(fmt::format("its payload_head is '{}', not joint or slots", head));

  const Architecture architecture{ActorCritic::hidden_sizes(file, ""),
                                  head == "joint" ? PayloadHead::kJoint : PayloadHead::kSlots};
  const ActorCritic model(Device::cpu(), spaces, architecture);
  return {spaces, architecture, model.parameters().load(file, "", model.parameters().size())};
}

void Policy::write(const std::filesystem::path& path) const {
  ArrayFile file;
  file.metadata = {{"format", kFormat},
                   {"payload_head", architecture.payload_head == PayloadHead::kJoint ? "joint" : "slots"}};
  for (const auto& [key, names] : names_in(spaces)) file.metadata[key] = nlohmann::json(names).dump();
  ActorCritic(Device::cpu(), spaces, architecture).parameters().store(weights, "", file);
  file.write(path);
}

Action Policy::act(std::span<const kernels::Cell> observation, std::span<const float> mask) const {
  const Device cpu = Device::cpu();
  const auto row = [cpu]<class T>(const std::vector<T>& values) {
    return Tensor::from_host(cpu, {static_cast<int>(values.size())}, values);
  };
  std::vector cells(observation.begin(), observation.end());
  cells.emplace_back();  // a tensor cannot be empty
  const SparseRows x{row(cells), row(std::vector{static_cast<int>(observation.size())}),
                     static_cast<int>(spaces.cells.size())};
  return greedy_actions(ActorCritic(cpu, spaces, architecture), row(weights), x,
                        row(std::vector(mask.begin(), mask.end())))
      .to_host<Action>()
      .front();
}

}  // namespace acerlab::rl
