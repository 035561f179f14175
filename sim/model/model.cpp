#include "sim/model/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "engine/error.h"
#include "sim/model/spaces.h"
#include "sim/rules/belief.h"

namespace acerlab::sim {
namespace {

const Domain& validated(const Domain& domain) {
  validate(domain);
  return domain;  // NOLINT(bugprone-return-const-ref-from-parameter): for an initialiser list
}

}  // namespace

const Tables& DeviceTables::lend() const {
  for (const Tensor& array : arrays_) array.in<std::uint8_t>();
  return tables_;
}

template <class Place>
void Model::point(Tables& tables, Place place) const {
  const auto at = [&place](const auto& array) {
    return array_of(std::span(array.empty() ? nullptr : place(std::span(array)), array.size()));
  };
  tables.slot = at(slots_);
  tables.alphabetical = at(alphabetical_);
  tables.requestable = at(requestable_);
  tables.stated = at(stated_);
  tables.values = at(values_);
  tables.row_sets = at(row_sets_);
  tables.first_row = at(first_row_);
  tables.next_row = at(next_row_);
  tables.common_name = at(common_name_);
  tables.goal = at(goals_.goals);
  tables.habits = at(conditions_.habits);
  tables.noise = conditions_.noise ? place(std::span(&*conditions_.noise, 1)) : nullptr;
  tables.recogniser = conditions_.recogniser ? place(std::span(&*conditions_.recogniser, 1)) : nullptr;
  tables.type_neighbours = at(type_neighbours_);
  tables.slot_neighbours = at(slot_neighbours_);
  tables.value_neighbours = at(value_neighbours_);
}

Model::Model(const Domain& domain, const Settings& settings)
    : conditions_(conditions_of(settings)), vocabulary_(validated(domain)) {
  tables_.masks = conditions_.masks;
  tables_.master_actions = settings.master_actions;
  const BeliefKind belief = settings.belief.value_or(domain.belief);
  tables_.situated_belief = belief == BeliefKind::kSituated;
  tables_.per_slot_belief = belief == BeliefKind::kPerSlot;
  tables_.compact_belief = belief == BeliefKind::kCompact || tables_.situated_belief;
  tables_.top_goals = belief == BeliefKind::kEnriched ? 3 : belief == BeliefKind::kSlotFree ? 2 : 0;
  tables_.slot_cost = settings.slot_cost;
  tables_.people =
      settings.users.value_or(conditions_.recogniser ? Users::kPeople : domain.users) == Users::kPeople;
  lay_out_slots(domain);
  index_rows(domain);
  if (conditions_.has_errors()) find_neighbours();
  point(tables_, [](auto array) { return array.data(); });
  if (tables_.per_slot_belief) measure_variety();

  goals_ = list_goals(tables_, domain.widens_goals);
  if (goals_.goals.empty())
    throw InputError(
        "domain {:?}: no values of the search slots ({}) match 2 rows or more, so no user has a goal; "
        "change the rows or the search slots",
        domain.name, fmt::join(domain.search_slots, ", "));
  tables_.goal = array_of<GoalTable>(goals_.goals);
  tables_.goals = static_cast<int>(goals_.goals.size());
  spaces_ = describe_spaces(tables_, vocabulary_);
}

void Model::lay_out_slots(const Domain& domain) {
  const Lexicon& names = vocabulary_.slots();
  tables_.slots = names.size();
  tables_.informable = static_cast<int>(domain.informable.size());
  tables_.search_slots = static_cast<int>(domain.search_slots.size());
  tables_.name = names.number(kNameSlot);

  slots_.resize(tables_.slots);
  for (int slot = 0; slot < tables_.informable; ++slot) {
    const auto values = static_cast<int>(domain.informable[slot].values.size());
    slots_[slot] = {.values = values,
                    .first_cell = tables_.goal_cells,
                    .accept_above = 1 / (static_cast<float>(values) - 0.1F)};
    tables_.goal_cells += values + 2;
  }
  tables_.max_goal_cells = conditions_.has_errors() ? Belief::most_guesses(tables_) : tables_.informable;

  for (const std::string& name : domain.requestable) requestable_.push_back(names.number(name));
  std::ranges::remove_copy(requestable_, std::back_inserter(stated_), tables_.name);
  for (const std::string& name : domain.search_slots) {
    const int slot = names.number(name);
    tables_.searchable |= bit(slot);
    tables_.grouped |= domain.counts_as.contains(name) ? bit(slot) : 0;
    slots_[slot].tie_rank = static_cast<int>(alphabetical_.size());
    alphabetical_.push_back(slot);
  }
  std::ranges::sort(
      alphabetical_, {}, [&names](int slot) -> const auto& { return names.words()[slot]; });
  if (!tables_.per_slot_belief) return;
  // The shared network (docs/shared-network.md) needs the search slots, which have actions, to come first.
  std::erase_if(stated_, [this](int slot) { return tables_.is_search(slot); });
  stated_.insert(stated_.begin(), alphabetical_.begin(), alphabetical_.end());
}

void Model::index_rows(const Domain& domain) {
  tables_.rows = static_cast<int>(domain.rows.size());
  tables_.row_words = kernels::ceil_div(tables_.rows, kBitsInWord);
  std::size_t sets = 0;
  for (const int slot : alphabetical_) {
    slots_[slot].first_set = static_cast<int>(sets);
    sets += std::min(slots_[slot].values, kMostRowSets);
    tables_.shared_row_sets |= slots_[slot].values > kMostRowSets;
  }
  tables_.slot = array_of<SlotTable>(slots_);
  row_sets_.resize(sets * tables_.row_words);
  values_.resize(domain.rows.size() * tables_.slots, kNotAvailable);
  first_row_.resize(slots_[tables_.name].values, kNone);
  next_row_.resize(tables_.rows);
  common_name_.resize(tables_.rows);

  for (int row = tables_.rows - 1; row >= 0; --row) {
    for (int column = 0; column < tables_.slots; ++column) {
      const std::string& text = domain.rows[row][column];
      if (text.empty()) continue;
      const int slot = requestable_[column];
      const int value = vocabulary_.values(slot).number(text);
      values_[static_cast<std::size_t>(row) * tables_.slots + slot] = value;
      if (slot == tables_.name) {
        const int common = common_name_[row] = vocabulary_.counts_as({slot, value}).front();
        next_row_[row] = std::exchange(first_row_[common], row);
        first_row_[value] = row;
      }
      if (!tables_.is_search(slot)) continue;
      for (const int own : vocabulary_.counts_as({slot, value}))
        row_sets_[tables_.row_set({slot, own}) + row / kBitsInWord] |= bit(row % kBitsInWord);
    }
  }
}

void Model::measure_variety() {
  for (const int slot : alphabetical_) {
    std::map<int, double> counts;
    for (int row = 0; row < tables_.rows; ++row) ++counts[tables_.first_value(row, slot)];
    double alike = 0;
    for (const auto& [value, count] : counts) alike += count * count;
    slots_[slot].variety = static_cast<float>(1 - alike / tables_.rows / tables_.rows);
  }
}

void Model::find_neighbours() {
  type_neighbours_ = neighbours(user_act_names());
  slot_neighbours_ = neighbours(vocabulary_.slots().words());
  for (int slot = 0; slot < tables_.informable; ++slot) {
    std::vector<std::string> words = vocabulary_.choices(slot);
    words.emplace_back("dontcare");
    std::vector<Categorical> by_cell = neighbours(words);
    for (Categorical& lottery : by_cell) {
      for (Categorical::Choice& choice : lottery.choices) {
        if (choice.value == slots_[slot].values) choice.value = kDontcare;
      }
    }
    by_cell.emplace(by_cell.end() - 1);  // "unstated" (kNone) has an index, but is never spoken
    value_neighbours_.insert(value_neighbours_.end(), by_cell.begin(), by_cell.end());
  }
}

DeviceTables Model::copy_to(Device device) const {
  const std::lock_guard lock(copying_);
  const auto known = copies_.find(device.index());
  if (known != copies_.end()) return known->second;

  DeviceTables copy;
  copy.tables_ = tables_;
  point(copy.tables_, [&](auto array) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(array.data());
    const std::vector<std::uint8_t> bytes(first, first + array.size_bytes());
    const Tensor& placed =
        copy.arrays_.emplace_back(Tensor::from_host(device, {static_cast<int>(bytes.size())}, bytes));
    return reinterpret_cast<decltype(array.data())>(placed.in<std::uint8_t>().data);
  });
  return copies_[device.index()] = copy;
}

}  // namespace acerlab::sim
