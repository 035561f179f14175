#include "rl/actor_critic.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "rl/mismatch.h"

namespace acerlab::rl {
namespace {

ActionSpace action_space(Device device, const Spaces& spaces, PayloadHead head) {
  const int slots = static_cast<int>(spaces.payload_slots.size());
  if (slots > kernels::kMaxPayloadSlots)
    throw InputError("a payload has at most {} slots, not {}; use summary actions", kernels::kMaxPayloadSlots,
                     slots);
  if (head == PayloadHead::kJoint && slots > kernels::kMaxExactSlots)
    throw Mismatch(fmt::format("the joint head takes at most {} payloads, and {} slots make {}",
                               1 << kernels::kMaxExactSlots, slots, std::uint64_t{1} << slots),
                   Mismatch::Remedy::kSlotsHead, "use the slots head");
  const std::vector<float> has_payload(spaces.has_payload.begin(), spaces.has_payload.end());
  return {{slots, slots > 0 ? head : PayloadHead::kJoint, std::ranges::count(has_payload, 1.0F) > 0},
          Tensor::from_host(device, {static_cast<int>(has_payload.size())}, has_payload)};
}

std::vector<Network::Head> heads_of(const ActionSpace& space, HeadSet set) {
  std::vector<Network::Head> heads;
  const auto over_actions = [&](const std::string& name) {
    heads.push_back({name, space.summaries()});
    if (space.master) heads.push_back({"payload_" + name, space.head_width(), true});
  };
  if (set != HeadSet::kQ) over_actions("policy");
  if (set == HeadSet::kQ || set == HeadSet::kPolicyAndQ) over_actions("q");
  if (set == HeadSet::kPolicyAndValue) heads.push_back({"value", 1});
  return heads;
}

}  // namespace

ActorCritic::ActorCritic(Device device, const Spaces& spaces, const Architecture& architecture)
    : space_(action_space(device, spaces, architecture.payload_head)),
      head_set_(architecture.heads),
      heads_(heads_of(space_, head_set_)),
      network_(static_cast<int>(spaces.cells.size()), architecture.hidden, heads_) {
  for (int summary = 0; summary < space_.summaries(); ++summary) {
    if (spaces.has_payload[summary]) informs_.push_back(summary);
  }
}

ActorCritic ActorCritic::copied_to(Device device) const {
  ActorCritic copy = *this;
  copy.space_.has_payload = space_.has_payload.copied_to(device);
  return copy;
}

std::vector<int> ActorCritic::hidden_sizes(const ArrayFile& file, const std::string& prefix) {
  std::vector<int> hidden;
  const auto next = [&] { return fmt::format("{}trunk.{}.weight", prefix, hidden.size()); };
  while (hidden.empty() || file.has(next())) {
    const ArrayFile::Sizes& sizes = file.sizes(next());
    if (sizes.size() != 2 || sizes[0] < 1 || sizes[1] < 1 || sizes[0] > std::numeric_limits<int>::max())
      file.fail("{} must be a matrix with at least one entry", next());
    hidden.push_back(static_cast<int>(sizes[0]));
  }
  return hidden;
}

Tensor ActorCritic::actor_part(const Tensor& flat) const {
  return flat.strided(flat.shape().with(kCols, std::min(actor_size(), flat.cols())), flat.strides());
}

ActorCritic::Outputs ActorCritic::name(const Network::Outputs& outputs) const {
  const auto named = [this](std::vector<Tensor> heads) -> Heads {
    heads.resize(4);
    const int critic = head_set_ == HeadSet::kQ ? 0 : policy_heads();
    if (!space_.master) return {.policy = heads[0], .q = heads[critic]};
    return {
        .policy = heads[0], .q = heads[critic], .payload_policy = heads[1], .payload_q = heads[critic + 1]};
  };
  return {named(outputs.heads), named(outputs.average_heads)};
}

}  // namespace acerlab::rl
