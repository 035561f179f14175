#include "bench/workload.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/error.h"
#include "rl/actor_critic.h"
#include "rl/per_learner.h"

namespace acerlab::bench {
namespace {

using Sizes = ArrayFile::Sizes;

/// Leaves `value` unchanged if the metadata lacks `key`.
template <class T>
void read_number(const ArrayFile& file, const std::string& key, T& value, T least = 0,
                 T most = std::numeric_limits<T>::max()) {
  if (!file.metadata.contains(key)) return;
  const std::string& text = file.metadata.at(key);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !(value >= least && value <= most))
    file.fail("its {} is '{}', not a number from {} to {}", key, text, least, most);
}

/// `names` must be in the order of the enumerators. The first is the default.
template <class Enum>
Enum read_choice(const ArrayFile& file, const std::string& key, const std::vector<std::string>& names) {
  if (!file.metadata.contains(key)) return Enum{};
  const auto found = std::ranges::find(names, file.metadata.at(key));
  if (found == names.end())
    file.fail("its {} is '{}', not one of {}", key, file.metadata.at(key), fmt::join(names, ", "));
  return static_cast<Enum>(found - names.begin());
}

void read_settings(const ArrayFile& file, Workload& workload) {
  rl::Settings& settings = workload.settings;
  settings.architecture = {rl::ActorCritic::hidden_sizes(file, "params."),
                           read_choice<rl::PayloadHead>(file, "payload_head", {"joint", "slots"})};
  settings.trace =
      read_choice<rl::Trace>(file, "trace", {"retrace", "importance", "tree-backup", "q-lambda"});
  settings.trust_region = read_choice<rl::TrustRegion>(file, "trust_region", {"parameter", "state", "off"});
  auto& [seed, acer, adam, exploration, knobs] = workload.learner;
  read_number(file, "discount", acer.discount, 0.0F, 1.0F);
  read_number(file, "trace_lambda", acer.trace_lambda, 0.0F, 1.0F);
  read_number(file, "truncation", acer.truncation);
  read_number(file, "trust_delta", acer.trust_delta);
  read_number(file, "entropy_weight", acer.entropy_weight);
  read_number(file, "critic_weight", acer.critic_weight);
  read_number(file, "reward_scale", acer.reward_scale);
  read_number(file, "learning_rate", adam.learning_rate);
  read_number(file, "average_decay", adam.average_decay, 0.0F, 1.0F);
  read_number(file, "steps", workload.steps, 1);
}

/// Returns the size of one axis of an array that must have `rank` axes.
int extent(const ArrayFile& file, const std::string& name, std::size_t rank, std::size_t axis) {
  const Sizes& sizes = file.sizes(name);
  if (sizes.size() != rank || std::ranges::min(sizes) < 1 || sizes[axis] > std::numeric_limits<int>::max())
    file.fail("{} has shape [{}], and must have {} axes that are not empty", name, fmt::join(sizes, ", "),
              rank);
  return static_cast<int>(sizes[axis]);
}

/// The file has no names for inputs or actions, so the name lists are sized but left blank.
rl::Spaces read_spaces(const ArrayFile& file) {
  rl::Spaces spaces;
  spaces.cells.resize(extent(file, "batch.belief", 2, 1));
  spaces.summary_actions.resize(extent(file, "has_payload", 1, 0));
  for (const auto has : file.get<std::uint8_t>("has_payload", file.sizes("has_payload")))
    spaces.has_payload.push_back(has != 0);
  if (std::ranges::count(spaces.has_payload, true) == 0) return spaces;
  const auto payloads = static_cast<unsigned>(extent(file, "batch.mu_payload", 2, 1));
  if (constexpr unsigned kMost = 1U << kernels::kMaxExactSlots;
      !std::has_single_bit(payloads) || payloads > kMost) {
    file.fail("it has {} payloads, not a power of two up to {}", payloads, kMost);
  }
  spaces.payload_slots.resize(std::countr_zero(payloads));
  return spaces;
}

/// Returns the rows of a [turns, cols] array, or empty rows if `cols` is 0.
template <class T>
std::vector<std::vector<float>> rows_of(const ArrayFile& file, const std::string& name, int turns,
                                        std::int64_t cols) {
  std::vector<std::vector<float>> rows(turns);
  if (cols == 0) return rows;
  const std::vector<T> values = file.get<T>(name, {turns, cols});
  for (int t = 0; t < turns; ++t) rows[t].assign(values.begin() + t * cols, values.begin() + (t + 1) * cols);
  return rows;
}

std::vector<rl::HostTurn> read_turns(const ArrayFile& file, const rl::Spaces& spaces) {
  const int turns = extent(file, "batch.belief", 2, 0);
  const bool master = std::ranges::count(spaces.has_payload, true) > 0;
  const auto summaries = std::ssize(spaces.summary_actions);
  const auto belief = rows_of<float>(file, "batch.belief", turns, std::ssize(spaces.cells));
  const auto mask = rows_of<std::uint8_t>(file, "batch.mask", turns, summaries);
  const auto mu_summary = rows_of<float>(file, "batch.mu_summary", turns, summaries);
  const auto mu_payload =
      rows_of<float>(file, "batch.mu_payload", turns, master ? 1 << spaces.payload_slots.size() : 0);
  const auto summary = file.get<int>("batch.summary", {turns});
  const auto payload = master ? file.get<int>("batch.payload", {turns}) : std::vector<int>(turns);
  const auto reward = file.get("batch.reward", {turns});
  const auto epsilon = file.get("batch.epsilon", {turns});

  const auto likeliest = [](const std::vector<float>& mu) {
    return std::ranges::max_element(mu) - mu.begin();
  };
  std::vector<rl::HostTurn> result(turns);
  const auto is_distribution = [](const std::vector<float>& mu) {
    constexpr double kSlack = 1e-3;
    return mu.empty() ||
           (std::ranges::min(mu) >= 0 && std::abs(std::accumulate(mu.begin(), mu.end(), -1.0)) <= kSlack);
  };
  for (int t = 0; t < turns; ++t) {
    if (!is_distribution(mu_summary[t]) || !is_distribution(mu_payload[t]))
      file.fail("row {} of batch.mu_summary or batch.mu_payload is not probabilities that sum to 1", t);
    const Turn turn{.payload = static_cast<std::uint64_t>(payload[t]),
                    .greedy_payload = static_cast<std::uint64_t>(likeliest(mu_payload[t])),
                    .summary = summary[t],
                    .greedy_summary = static_cast<int>(likeliest(mu_summary[t])),
                    .epsilon = epsilon[t],
                    .reward = reward[t],
                    .acted = 1};
    result[t] = {{}, mask[t], turn, mu_summary[t], mu_payload[t]};
    for (int i = 0; i < std::ssize(belief[t]); ++i) {
      if (belief[t][i] != 0) result[t].cells.push_back({i, belief[t][i]});
    }
  }
  return result;
}

/// If the behaviour policy μ is one-hot in every turn, drops its probabilities, as greedy training does.
rl::Acting compact_if_greedy(std::vector<rl::HostTurn>& turns) {
  const auto one_hot = [](const std::vector<float>& mu) {
    return mu.empty() ||
           (std::ranges::count(mu, 1.0F) == 1 && std::ranges::count(mu, 0.0F) == std::ssize(mu) - 1);
  };
  for (const rl::HostTurn& turn : turns) {
    if (!one_hot(turn.mu_summary) || !one_hot(turn.mu_payload)) return rl::Acting::kSampled;
  }
  for (rl::HostTurn& turn : turns) turn.mu_summary = turn.mu_payload = {};
  return rl::Acting::kGreedy;
}

void read_batch(const ArrayFile& file, Workload& workload) {
  std::vector<rl::HostTurn> turns = read_turns(file, workload.spaces);
  workload.settings.acting = compact_if_greedy(turns);
  const auto offsets = file.get<int>("batch.offsets", {extent(file, "batch.offsets", 1, 0)});
  if (offsets.front() != 0 || offsets.back() != std::ssize(turns) ||
      std::ranges::adjacent_find(offsets, std::greater_equal()) != offsets.end()) {
    file.fail("batch.offsets must rise from 0 to the number of turns, {}", turns.size());
  }
  rl::Spaces& spaces = workload.spaces;
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    workload.episodes.emplace_back(turns.begin() + offsets[i - 1], turns.begin() + offsets[i]);
    spaces.horizon = std::max(spaces.horizon, offsets[i] - offsets[i - 1]);
  }
  spaces.max_cells = 1;
  for (const rl::HostTurn& turn : turns)
    spaces.max_cells = std::max(spaces.max_cells, static_cast<int>(turn.cells.size()));
  workload.settings.batch_episodes = workload.settings.replay_episodes =
      static_cast<int>(workload.episodes.size());
}

/// Builds the model and loads the batch into replay to validate both, adding the file's name to any error.
rl::ActorCritic checked_model(const ArrayFile& file, const Workload& workload) {
  try {
    rl::ActorCritic model(Device::cpu(), workload.spaces, workload.settings.architecture);
    const Tensor seed = rl::per_learner(Device::cpu(), std::vector{workload.learner.seed});
    rl::Replay(workload.spaces, model.space(), workload.settings, seed).assign(0, workload.episodes);
    return model;
  } catch (const InputError& error) {
    file.fail(error.what());
  }
}

}  // namespace

Workload Workload::from(const ArrayFile& file) {
  Workload workload{read_spaces(file)};
  read_settings(file, workload);
  read_batch(file, workload);
  const rl::ActorCritic model = checked_model(file, workload);
  workload.weights = model.parameters().load(file, "params.", model.parameters().size());
  workload.average = model.parameters().load(file, "average.", model.actor_size());
  return workload;
}

void Workload::add_memory(int units) {
  const Parameters before = rl::ActorCritic(Device::cpu(), spaces, settings.architecture).parameters();
  if (settings.architecture.hidden.size() < 2)
    throw InputError("an update with memory is timed on two hidden layers or more; give those, or --train");
  settings.architecture.memory = rl::MemoryKind::kGru;
  settings.architecture.memory_units = units;
  const rl::ActorCritic model(Device::cpu(), spaces, settings.architecture);
  ArrayFile file;
  model.parameters().store(model.initial(Device::cpu(), {learner.seed}, 0).to_host(), "", file);
  for (std::vector<float>* const flat : {&weights, &average}) {
    before.store(*flat, "", file);
    *flat = model.parameters().load(file, "", model.parameters().size());
  }
}

int Workload::turns() const {
  std::size_t total = 0;
  for (const rl::HostEpisode& episode : episodes) total += episode.size();
  return static_cast<int>(total);
}

}  // namespace acerlab::bench
