#include "sim/goal_list.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace acerlab::sim {
namespace {

constexpr int kFewestMatches = 2;
constexpr int kMostMatches = 3;

/// Splits the rows by one slot after another, so it only meets values that occur together.
struct Search {
  const Tables& tables;
  std::vector<GoalTable> goals;
  std::vector<double> weights;

  void extend(const GoalTable& goal, double weight, const std::vector<int>& rows, Bits slots_left) {
    if (rows.size() < kFewestMatches) return;
    if (goal.constraints.size() == std::min(GoalTable::kConstraints, tables.search_slots)) {
      if (rows.size() > kMostMatches) return;
      goals.push_back(goal);
      weights.push_back(weight);
      return;
    }
    while (slots_left != 0) {
      const int slot = pop_lowest(slots_left);
      std::map<int, std::vector<int>> rows_with{{kDontcare, rows}};
      for (const int row : rows) rows_with[tables.value(row, slot)].push_back(row);
      rows_with.erase(kNotAvailable);
      for (const auto& [value, matches] : rows_with) {
        GoalTable longer = goal;
        longer.constraints.push({slot, value});
        extend(longer, weight / (tables.slot[slot].values + 1), matches, slots_left);
      }
    }
  }
};

}  // namespace

std::vector<GoalTable> list_goals(const Tables& tables) {
  std::vector<int> rows(tables.rows);
  std::iota(rows.begin(), rows.end(), 0);
  Search search{tables};
  search.extend({}, 1, rows, tables.searchable);

  std::partial_sum(search.weights.begin(), search.weights.end(), search.weights.begin());
  for (std::size_t i = 0; i < search.goals.size(); ++i) {
    const double share = search.weights[i] / search.weights.back();
    search.goals[i].up_to = static_cast<std::uint32_t>(std::ceil(share * 0x1p32) - 1);
  }
  return search.goals;
}

}  // namespace acerlab::sim
