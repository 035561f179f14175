// Queries on the domain's table. A row is a venue and a column is a slot (docs/glossary.md). A constraint
// whose value is dontcare matches every row.
#pragma once

#include "sim/rules/tables.h"

namespace acerlab::sim {

/// A non-owning range of constraints on search slots.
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

/// Returns the matches among 64 rows as a bitset. It may have false positives if `tables.shared_row_sets`.
ACERLAB_HD inline Bits candidates(const Tables& tables, Query query, int word) {
  Bits rows = first_bits(tables.rows - word * kBitsInWord);
  for (const Item item : query) {
    if (item.value != kDontcare) rows &= tables.rows_with(item, word);
    if (rows == 0) break;
  }
  return rows;
}

/// Calls `wanted` on the matching rows in table order. Returns the first that it accepts, or kNone.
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

/// Works like `find_match`, except that it follows the user's preference if there is one, and that otherwise
/// an unconstrained query starts at a random row.
template <class Predicate>
ACERLAB_HD int pick_match(const Tables& tables, Query query, Rng& rng, Predicate wanted) {
  for (int place = 0; tables.has_preference && place < tables.rows; ++place) {
    if (const int row = tables.preferred[place]; satisfies(tables, row, query) && wanted(row)) return row;
  }
  for (const Item item : query) {
    if (item.value != kDontcare) return find_match(tables, query, wanted);
  }
  const int start = rng.below(tables.rows);
  for (int step = 0; step < tables.rows; ++step) {
    if (const int row = (start + step) % tables.rows; wanted(row)) return row;
  }
  return kNone;
}

/// Works like `find_match` on the rows called `name`, which is a venue or a name that several venues share.
template <class Predicate>
ACERLAB_HD int find_named(const Tables& tables, int name, Query query, Predicate wanted) {
  if (name >= kNone) return kNone;
  for (int row = tables.first_row[name]; row != kNone; row = tables.next_row[row]) {
    if (tables.venue(row) != name && tables.common_name[row] != name) break;
    if (satisfies(tables, row, query) && wanted(row)) return row;
  }
  return kNone;
}

/// Returns the venue's first row that matches `query`, or kNone if there is none or `venue` is kNone.
ACERLAB_NOINLINE inline int row_of(const Tables& tables, int venue, Query query = {}) {
  return find_named(tables, venue, query, [](int /*row*/) { return true; });
}

struct Matches {
  static constexpr int kMany = 5;
  int count = 0;               ///< the number of matching rows, capped at kMany
  bool discriminable = false;  ///< whether the matching rows differ on an unconstrained search slot
};

ACERLAB_NOINLINE inline Matches survey(const Tables& tables, Query query) {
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
