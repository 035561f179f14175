#include "rl/policy.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "engine/json.h"
#include "rl/actor_critic.h"
#include "rl/algorithm.h"
#include "rl/input_scaling.h"
#include "rl/mismatch.h"
#include "rl/networks.h"
#include "rl/transfer.h"

namespace acerlab::rl {
namespace {

constexpr const char* kPolicyFormat = "acerlab policy 1";
constexpr const char* kSharedFormat = "acerlab shared policy 1";

constexpr const char* kGraphFormat = "acerlab policy 2";
constexpr std::array kNetworkNames{"flat", "shared", "module"};

using Names = std::vector<std::string>;

/// Returns the metadata that names a policy's inputs and outputs.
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
  if (found == file.metadata.end()) file.fail("it is not a policy: its metadata has no '{}'", key);
  return found->second;
}

Names names_of(const ArrayFile& file, const std::string& key) {
  const auto stored = parse_json(text_of(file, key), /*throws=*/false);
  if (!stored.is_array() ||
      !std::all_of(stored.begin(), stored.end(), std::mem_fn(&nlohmann::json::is_string)))
    file.fail("its metadata's '{}' is not a list of names", key);
  return stored;
}

Spaces spaces_of(const ArrayFile& file) {
  Spaces spaces{.cells = names_of(file, "belief_cells"),
                .summary_actions = names_of(file, "summary_actions"),
                .payload_slots = names_of(file, "payload_slots")};
  if (spaces.cells.empty() || spaces.summary_actions.empty())
    file.fail("its metadata names no belief cells, or no summary actions");
  const Names with_payload = names_of(file, "actions_with_payload");
  for (const std::string& action : spaces.summary_actions)
    spaces.has_payload.push_back(std::ranges::count(with_payload, action) > 0);
  return spaces;
}

void add_nodes(const Nodes& nodes, ArrayFile& file) {
  file.metadata["node_cells"] = nlohmann::json(nodes.cells).dump();
  file.metadata["node_actions"] = nlohmann::json(nodes.actions).dump();
  file.metadata["nodes"] = std::to_string(nodes.count);
  file.metadata["acting_nodes"] = std::to_string(nodes.acting);
}

Nodes nodes_of(const ArrayFile& file, const Spaces& spaces) {
  Nodes nodes{names_of(file, "node_cells"), names_of(file, "node_actions")};
  // At least one input and one action must be global, that is, belong to no node (rl/environment.h).
  const auto count = [&](const char* key, const Names& each, const Names& all) {
    const auto stored = parse_json(text_of(file, key), /*throws=*/false);
    if (!stored.is_number_unsigned() || each.empty() || stored > (all.size() - 1) / each.size())
      file.fail("its metadata's '{}' does not fit its lists of names", key);
    return stored.get<int>();
  };
  nodes.count = count("nodes", nodes.cells, spaces.cells);
  nodes.acting = count("acting_nodes", nodes.actions, spaces.summary_actions);
  return nodes;
}

/// Describes the names that only the policy or only the task has, the coarsest difference first.
Names differences(const Spaces& policy, const Spaces& task) {
  Names found;
  for (const auto& [kind, kept, added, dropped] : changes(policy, task)) {
    if (!dropped.empty()) found.insert(found.begin(), "the task lacks the " + some_names(kind, dropped));
    if (!added.empty()) found.insert(found.begin(), "the policy lacks the " + some_names(kind, added));
  }
  if (found.empty() &&
      std::ranges::count(policy.has_payload, true) != std::ranges::count(task.has_payload, true))
    found.emplace_back("only one of them has master actions");
  return found;
}

std::shared_ptr<const nn::Model> traced_anew(const Spaces& spaces, Architecture architecture) {
  architecture.graph = nullptr;
  return graph_of(spaces, architecture);
}

/// Returns a policy of the same kind for other spaces, with weights of 0.
Policy blank_like(const Policy& policy, const Spaces& spaces) {
  Architecture architecture = policy.architecture;
  if (architecture.network != NetworkKind::kModule && architecture.graph &&
      names_in(policy.spaces) != names_in(spaces))
    architecture.graph = traced_anew(spaces, architecture);
  const int size = ActorCritic(Device::cpu(), spaces, architecture).parameters().size();
  return {spaces, architecture, std::vector<float>(size), policy.algorithm};
}

NetworkKind network_in(const ArrayFile& file) {
  const std::string& format = text_of(file, "format");
  if (format == kPolicyFormat) return NetworkKind::kFlat;
  if (format == kSharedFormat) return NetworkKind::kShared;
  if (format != kGraphFormat)
    file.fail("its format is '{}', and this version reads '{}', '{}' and '{}'", format, kPolicyFormat,
              kSharedFormat, kGraphFormat);
  const auto* const name = std::ranges::find(kNetworkNames, text_of(file, "network"));
  if (name == kNetworkNames.end())
    file.fail("its network is '{}', not flat, shared or module", text_of(file, "network"));
  return static_cast<NetworkKind>(name - kNetworkNames.begin());
}

Architecture architecture_in(const ArrayFile& file, HeadSet heads) {
  const std::string& head = text_of(file, "payload_head");
  if (head != "joint" && head != "slots") file.fail("its payload_head is '{}', not joint or slots", head);
  Architecture found{.payload_head = head == "joint" ? PayloadHead::kJoint : PayloadHead::kSlots,
                     .heads = heads,
                     .network = network_in(file)};
  if (found.network == NetworkKind::kFlat) found.hidden = ActorCritic::hidden_sizes(file, "");
  if (found.network == NetworkKind::kShared)
    found.hidden = {units_of(file, "node.weight"), units_of(file, "global.weight")};
  if (text_of(file, "format") != kGraphFormat) return found;

  const std::string& graph = text_of(file, "graph");
  try {
    found.graph = std::make_shared<const nn::Model>(nn::Model::parse(graph));
  } catch (const InputError& error) {
    file.fail("its graph is invalid: {}", error.what());
  }
  if (found.network != NetworkKind::kModule) {
    found.memory = MemoryKind::kGru;
    found.memory_units = std::max(found.graph->state_size(), 1);
  }
  return found;
}

Policy policy_in(const ArrayFile& file) {
  const bool shared = network_in(file) == NetworkKind::kShared;
  Spaces spaces = spaces_of(file);
  if (shared) spaces.nodes = nodes_of(file, spaces);
  const bool stands_in = !is_algorithm(text_of(file, "algorithm")) && file.metadata.contains("stand_in");
  const std::string& name = text_of(file, stands_in ? "stand_in" : "algorithm");
  if (!is_algorithm(name)) file.fail("this version has no algorithm '{}'", name);
  const Algorithm& algorithm = algorithm_named(name);
  if (algorithm.runs_on_host()) {
    Policy policy = Policy::of_arrays(spaces, name, file);
    policy.q_function();  // throws if the arrays are invalid
    return policy;
  }

  const Architecture architecture = architecture_in(file, algorithm.engine.heads);
  const Parameters parameters = [&] {
    try {
      const Parameters own = ActorCritic(Device::cpu(), spaces, architecture).parameters();
      // `transfer` finds its way through a built-in network by the order of the layers.
      if (architecture.memory != MemoryKind::kNone && own != traced_anew(spaces, architecture)->parameters())
        throw InputError("its graph has other layers than its kind of network");
      return own;
    } catch (const InputError& error) {
      const auto* const mismatch = dynamic_cast<const Mismatch*>(&error);
      file.fail("its metadata describes no network: {}",
                mismatch != nullptr ? mismatch->cause : error.what());
    }
  }();
  return {spaces, architecture, parameters.load(file, "", parameters.size()), name};
}

}  // namespace

// The checksum is optional. It is checked last, since any other fault gives a more helpful message.
Policy Policy::read(const std::filesystem::path& path) {
  ArrayFile file = ArrayFile::read(path);
  const bool intact = file.unseal().value_or(true);
  Policy policy = policy_in(file);
  if (!intact)
    file.fail(
        "it was altered, for its checksum does not match; restore it, or if you meant to change it, drop "
        "crc32 from its metadata");
  return policy;
}

Policy Policy::read(const std::filesystem::path& path, const Spaces& spaces) {
  return laid_out(read(path), spaces, path);
}

Policy laid_out(Policy stored, const Spaces& spaces, const std::filesystem::path& path) {
  if (stored.architecture.network == NetworkKind::kShared) {
    if (const std::string fault = why_not_shared(stored.spaces, spaces); !fault.empty())
      throw InputError("the policy does not fit the task: " + fault);
    if (stored.spaces.payload_slots.empty() != spaces.payload_slots.empty())
      throw Mismatch("the policy does not fit the task: only one of them has master actions",
                     Mismatch::Remedy::kTransfer, "use the actions that it was trained with");
    if (stored.architecture.graph && names_in(stored.spaces) != names_in(spaces))
      return transfer(stored, blank_like(stored, spaces));
    stored.spaces = spaces;
    return stored;
  }
  if (const Names found = differences(stored.spaces, spaces); !found.empty())
    throw Mismatch(fmt::format("{} does not fit the task: {}", path.string(), fmt::join(found, "; ")),
                   Mismatch::Remedy::kTransfer,
                   "use the task that it was trained on, or adapt it with rl::transfer");
  if (!stored.arrays) return transfer(stored, blank_like(stored, spaces));
  if (names_in(stored.spaces) != names_in(spaces))
    throw InputError(
        "{} lists the task's names in another order, which {} cannot adapt to; use the "
        "task that it was trained on",
        path.string(), stored.algorithm);
  stored.spaces = spaces;
  return stored;
}

Policy Policy::of_arrays(const Spaces& spaces, const std::string& algorithm, ArrayFile arrays) {
  Policy policy;
  policy.spaces = spaces;
  policy.algorithm = algorithm;
  policy.arrays = std::make_shared<const ArrayFile>(std::move(arrays));
  return policy;
}

QFunction Policy::q_function() const { return algorithm_named(algorithm).host.read_policy(spaces, *arrays); }

void Policy::write(const std::filesystem::path& path) const {
  ArrayFile sealed = file();
  sealed.seal();
  sealed.write(path);
}

ArrayFile Policy::file() const {
  ArrayFile file = arrays ? *arrays : ArrayFile();
  const bool shared = architecture.network == NetworkKind::kShared;
  file.metadata["format"] = architecture.is_graph() ? kGraphFormat : shared ? kSharedFormat : kPolicyFormat;
  if (architecture.is_graph()) {
    file.metadata["network"] = kNetworkNames.at(static_cast<int>(architecture.network));
    file.metadata["graph"] = graph_of(spaces, architecture)->text();
  }
  if (shared) add_nodes(spaces.nodes, file);
  file.metadata["algorithm"] = algorithm;
  if (is_algorithm(algorithm) && !algorithm_named(algorithm).stand_in.empty())
    file.metadata["stand_in"] = algorithm_named(algorithm).stand_in;
  for (const auto& [key, names] : names_in(spaces)) file.metadata[key] = nlohmann::json(names).dump();
  if (!arrays) {
    file.metadata["payload_head"] = architecture.payload_head == PayloadHead::kJoint ? "joint" : "slots";
    ActorCritic(Device::cpu(), spaces, architecture)
        .parameters()
        .store(weights_for_raw_inputs(*this), "", file);
  }
  return file;
}

}  // namespace acerlab::rl
