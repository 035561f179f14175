// Queries on the table of entities. A constraint whose value is dontcare holds for every row.
#pragma once

#include "sim/rules/tables.h"

namespace acerlab::sim {

/// Constraints on search slots, held elsewhere.
struct Query {
  const Item* first;
  const Item* last;

  ACERLAB_HD const Item* begin() const { return first; }
  ACERLAB_HD const Item* end() const { return last; }
};

ACERLAB_HD inline Query all_of(const Items& constraints) { return {constraints.begin(), constraints.end()}; }

ACERLAB_HD inline bool satisfies(const Tables& tables, int row, Query query) {
  bool matches = true;
  for (const Item item : query) matches = matches && (item.value == kDontcare || tables.holds(row, item));
  return matches;
}

/// The matches among the 64 rows of a word. Where values share their sets of rows, there may be others too.
ACERLAB_HD inline Bits candidates(const Tables& tables, Query query, int word) {
  Bits rows = first_bits(tables.rows - word * kBitsInWord);
  for (const Item item : query) {
    if (item.value != kDontcare) rows &= tables.rows_with(item, word);
    if (rows == 0) break;
  }
  return rows;
}

/// The first matching row for which `wanted` is true, or kNone. `wanted` sees the matches in table order.
template <class Predicate>
ACERLAB_HD int find_match(const Tables& tables, Query query, Predicate wanted) {
  for (int word = 0; word < tables.row_words; ++word) {
    for (Bits rows = candidates(tables, query, word); rows != 0;) {
      const int row = word * kBitsInWord + pop_lowest(rows);
      if ((!tables.shared_row_sets || satisfies(tables, row, query)) && wanted(row)) return row;
    }
  }
  return kNone;
}

/// The same, except that a query that constrains nothing starts at a random row.
template <class Predicate>
ACERLAB_HD int pick_match(const Tables& tables, Query query, Rng& rng, Predicate wanted) {
  for (const Item item : query) {
    if (item.value != kDontcare) return find_match(tables, query, wanted);
  }
  const int start = rng.below(tables.rows);
  for (int step = 0; step < tables.rows; ++step) {
    if (const int row = (start + step) % tables.rows; wanted(row)) return row;
  }
  return kNone;
}

/// The first matching row of a venue, or of those that share a name, for which `wanted` is true; or kNone.
template <class Predicate>
ACERLAB_HD int find_named(const Tables& tables, int name, Query query, Predicate wanted) {
  if (name >= kNone) return kNone;
  for (int row = tables.first_row[name]; row != kNone; row = tables.next_row[row]) {
    if (tables.venue(row) != name && tables.common_name[row] != name) break;
    if (satisfies(tables, row, query) && wanted(row)) return row;
  }
  return kNone;
}

/// A venue's first row that matches, or kNone. So it is for the venue kNone.
ACERLAB_CALLED inline int row_of(const Tables& tables, int venue, Query query = {}) {
  return find_named(tables, venue, query, [](int /*row*/) { return true; });
}

/// What a query finds.
struct Matches {
  static constexpr int kMany = 5;
  int count = 0;               ///< up to kMany
  bool discriminable = false;  ///< they differ on a search slot that the query leaves open
};

ACERLAB_CALLED inline Matches survey(const Tables& tables, Query query) {
  Bits open = tables.searchable;
  for (const Item item : query) open &= ~bit(item.slot);
  Matches matches;
  int first = kNone;
  find_match(tables, query, [&](int row) {
    if (first == kNone) first = row;
    if (matches.count < Matches::kMany) ++matches.count;
    for (Bits left = open; left != 0 && row != first && !matches.discriminable;) {
      const int slot = pop_lowest(left);
      matches.discriminable = tables.value(row, slot) != tables.value(first, slot);
    }
    return matches.count == Matches::kMany && (matches.discriminable || open == 0);
  });
  return matches;
}

}  // namespace acerlab::sim
