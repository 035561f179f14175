#include "assistant/language/examples.h"

#include <optional>

#include "assistant/language/notation.h"
#include "engine/error.h"
#include "sim/model/model.h"
#include "sim/rules/dialogue.h"
#include "sim/rules/observation.h"

namespace acerlab::assistant {
namespace {

/// Training episodes are numbered by an int, so they never reach this number.
constexpr std::uint32_t kFirstExample = 1U << 31U;

Bits payload_of(const Tables& tables, const SystemAct& act) {
  if (!tables.master_actions || act.type != System::kOffer) return 0;
  Bits payload = 0;
  for (int i = 0; i < tables.slots - 1; ++i) payload |= Bits{has(act.slots(), tables.stated[i])} << i;
  return payload;
}

void add_example(const Model& model, const Belief& belief, const SystemAct& act,
                 std::vector<rl::Example>& examples) {
  const Tables& tables = model.tables();
  rl::Example example{std::vector<kernels::Cell>(model.spaces().cells.size()),
                      std::vector<float>(summary_actions(tables))};
  example.cells.resize(observe(tables, belief, example.cells.data()));
  example.cells.shrink_to_fit();
  write_mask(tables, belief, example.mask.data());
  const std::optional<Move> said = move_of(tables, belief, act);
  for (int index = 0; index < summary_actions(tables); ++index) {
    const auto [move, slot] = summary_action(tables, index);
    if (move != said || example.mask[index] == 0 || (slot != kNoSlot && !has(act.slots(), slot))) continue;
    example.action = {index, payload_of(tables, act)};
    examples.push_back(std::move(example));
    return;
  }
}

SystemAct read_system_act(const Model& model, const std::string& text) {
  const SystemAct act = parse_system_act(model, text);
  require_complete(model.tables(), act, text);
  SystemAct known{act.type};  // the belief tracker cannot handle pseudo-slots, which are negative
  for (const Item item : act.items) {
    if (item.slot >= 0) known.items.push(item);
  }
  return known;
}

}  // namespace

std::vector<rl::Example> handcrafted_examples(const Model& model, std::uint64_t seed, int dialogues) {
  std::vector<rl::Example> examples;
  Rng unused(seed, kernels::Purpose::kBaseline, 0);
  for (int number = 0; number < dialogues; ++number) {
    Dialogue dialogue(model.tables(), Rng(seed, kernels::Purpose::kTraining, kFirstExample + number));
    while (!dialogue.over()) {
      const Belief before = dialogue.belief();
      dialogue.take(model.tables(), Baseline::kHandcrafted, unused);
      add_example(model, before, dialogue.system_act(), examples);
    }
  }
  return examples;
}

std::vector<rl::Example> transcript_examples(const Model& model,
                                             std::span<const Transcript::Exchange> exchanges) {
  if (std::ssize(exchanges) > kMaxTurns + 1)
    throw InputError("a dialogue has at most {} turns, not {}", kMaxTurns, exchanges.size() - 1);
  if (exchanges.empty() || read_system_act(model, exchanges.front().system).type != System::kHello)
    throw InputError("a dialogue starts with the system's hello()");
  std::vector<rl::Example> examples;
  Belief belief;
  start_tracking(model.tables(), belief);
  SystemAct question{};
  for (const auto& [system, user, heard] : exchanges) {
    const SystemAct act = read_system_act(model, system);
    add_example(model, belief, act, examples);
    if (user.empty()) break;
    if (move_of(model.tables(), belief, act) == Move::kInformAlternatives) belief.alternatives_asked = false;
    NBest list;
    list.push({parse_user_act(model, heard.empty() ? user : heard), 1});
    if (!is_interjection(act.type)) question = act;
    track(model.tables(), question, list, belief, act.type);
  }
  return examples;
}

}  // namespace acerlab::assistant
