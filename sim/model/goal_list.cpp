// A slot is a column of the domain's table. goal_list.h describes which goals are listed.
#include "sim/model/goal_list.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <span>
#include <unordered_map>

#include "sim/domains/shuffle.h"

namespace acerlab::sim {
namespace {

constexpr std::size_t kFewestMatches = 2;
constexpr std::size_t kMostMatches = 3;
/// The limit on rows times slot combinations, which bounds the running time and the length of the list.
constexpr int kMostVisits = 1 << 21;

/// Adds to `subsets` the union of `chosen` with each subset of `slots` that has `size` members.
void add_subsets(Bits slots, int size, Bits chosen, std::set<Bits>& subsets) {
  if (size == 0) subsets.insert(chosen);
  while (size > 0 && slots != 0) {
    const Bits next = bit(pop_lowest(slots));
    add_subsets(slots, size - 1, chosen | next, subsets);
  }
}

/// Samples `count` triples by repeatedly shuffling and splitting the search slots, so all are about as
/// common.
std::set<Bits> sample_slot_sets(const Tables& tables, std::size_t count) {
  kernels::Random random(3, kernels::Purpose::kTables, 0);
  std::vector<int> slots;
  for (Bits left = tables.searchable; left != 0;) slots.push_back(pop_lowest(left));
  std::set<Bits> sets;
  while (true) {
    slots = shuffled(slots, random);
    for (std::size_t first = 0; first < slots.size(); first += GoalTable::kConstraints) {
      Bits hand = 0;
      for (int i = 0; i < GoalTable::kConstraints; ++i) hand |= bit(slots[(first + i) % slots.size()]);
      sets.insert(hand);
      if (sets.size() == count) return sets;
    }
  }
}

/// Enumerates goals by partitioning the rows one slot at a time, so it only visits values that co-occur.
class Search {
 public:
  Search(const Tables& tables, const std::set<Bits>& slot_sets, bool widened)
      : tables_(tables), widened_(widened), reached_(tables.rows) {
    for (Bits set : slot_sets) {
      for (Bits start = 0; set != 0;) {
        const Bits next = bit(pop_lowest(set));
        next_slots_[start] |= next;
        start |= next;
      }
    }
    std::vector<Entry> rows(tables.rows);
    for (int row = 0; row < tables.rows; ++row) rows[row].row = row;
    extend({}, 0, 1, rows);
  }

  std::ptrdiff_t rows_reached() const { return std::count(reached_.begin(), reached_.end(), true); }

  std::vector<GoalTable> goals() && {
    std::partial_sum(weights_.begin(), weights_.end(), weights_.begin());
    for (std::size_t i = 0; i < goals_.size(); ++i) {
      const double share = weights_[i] / weights_.back();
      goals_[i].up_to = static_cast<std::uint32_t>(std::ceil(share * 0x1p32) - 1);
    }
    return std::move(goals_);
  }

 private:
  struct Entry {
    int value, row;
  };

  void extend(const GoalTable& goal, Bits slots, double weight, std::span<const Entry> rows) {
    if (rows.size() < kFewestMatches) return;
    const auto next = next_slots_.find(slots);
    if (next == next_slots_.end()) return consider(goal, weight, rows);

    for (Bits left = next->second; left != 0;) {
      const int slot = pop_lowest(left);
      const auto branch = [&](int value, std::span<const Entry> matches) {
        GoalTable longer = goal;
        longer.constraints.push({slot, value});
        extend(longer, slots | bit(slot), weight / (tables_.slot[slot].values + 1), matches);
      };
      std::vector<Entry> sorted = values_in(rows, slot);
      std::ranges::sort(sorted, {}, &Entry::value);
      for (auto first = sorted.begin(); first != sorted.end() && first->value != kNotAvailable;) {
        const auto last =
            std::find_if(first, sorted.end(), [&](Entry entry) { return entry.value != first->value; });
        branch(first->value, {first, last});
        first = last;
      }
      branch(kDontcare, rows);
    }
  }

  /// Returns (value, row) pairs. A row whose cell is a list appears once per item.
  std::vector<Entry> values_in(std::span<const Entry> rows, int slot) const {
    std::vector<Entry> entries;
    entries.reserve(rows.size());
    for (const Entry entry : rows) {
      if (!has(tables_.grouped, slot)) entries.push_back({tables_.value(entry.row, slot), entry.row});
      for (int value = 0; has(tables_.grouped, slot) && value < tables_.slot[slot].values; ++value) {
        if (tables_.holds(entry.row, {slot, value})) entries.push_back({value, entry.row});
      }
    }
    return entries;
  }

  void consider(const GoalTable& goal, double weight, std::span<const Entry> rows) {
    const auto names_value = [](Item item) { return item.value != kDontcare; };
    if (widened_ ? std::ranges::none_of(goal.constraints, names_value) : rows.size() > kMostMatches) return;
    goals_.push_back(goal);
    weights_.push_back(weight);
    for (const Entry entry : rows) reached_[entry.row] = true;
  }

  const Tables& tables_;
  bool widened_;
  std::unordered_map<Bits, Bits> next_slots_;  // maps a combination's prefix to the slots that can follow
  std::vector<GoalTable> goals_;
  std::vector<double> weights_;
  std::vector<bool> reached_;
};

}  // namespace

GoalList list_goals(const Tables& tables, bool widens) {
  std::set<Bits> sets;
  add_subsets(tables.searchable, std::min(GoalTable::kConstraints, tables.search_slots), 0, sets);
  GoalList list{.all_slot_sets = static_cast<int>(sets.size())};
  const int enough_for_all_slots = kernels::ceil_div(tables.search_slots, GoalTable::kConstraints);
  list.slot_sets = std::clamp(kMostVisits / tables.rows, enough_for_all_slots, list.all_slot_sets);
  if (list.slot_sets < list.all_slot_sets) sets = sample_slot_sets(tables, list.slot_sets);

  Search benchmark(tables, sets, false);
  list.widened = widens ? 3 * benchmark.rows_reached() < tables.rows : benchmark.rows_reached() == 0;
  list.goals = list.widened ? Search(tables, sets, true).goals() : std::move(benchmark).goals();
  return list;
}

}  // namespace acerlab::sim
