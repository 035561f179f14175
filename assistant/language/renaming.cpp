#include "assistant/language/renaming.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>

#include "engine/error.h"
#include "sim/rules/database.h"

namespace acerlab::assistant {
namespace {

using Names = std::map<std::string, std::string>;

/// The checksum does not depend on the order of the columns.
std::string checksum_of_row(const Spelling& spelling, int row) {
  std::uint32_t sum = 0;
  for (std::size_t column = 0; column < spelling.headers.size(); ++column) {
    const std::string cell = spelling.headers[column] + '\n' + spelling.rows[row][column];
    sum += crc32_z(0, reinterpret_cast<const Bytef*>(cell.data()), cell.size());
  }
  return fmt::format("{:08x}", sum);
}

int row_named(const Tables& tables, int venue) {
  return find_named(tables, venue, {}, [&](int row) { return tables.venue(row) == venue; });
}

/// Returns whether a name ends like "copper lodge (#2)".
bool is_numbered(std::string_view name) {
  const std::size_t mark = name.rfind('#');
  return mark != std::string_view::npos &&
         name.find_first_not_of("0123456789", mark + 1) + 1 == name.size() && name.ends_with(')');
}

Names new_names(const Model& model, const RowChecksums& rows) {
  const Tables& tables = model.tables();
  const Spelling& spelling = *model.vocabulary().spelling();
  const Lexicon& names = model.vocabulary().values(tables.name);
  RowChecksums moved = rows;
  std::erase_if(moved, [&](const auto& saved) {
    const int row = names.has(saved.first) ? row_named(tables, names.number(saved.first)) : kNone;
    return row != kNone && checksum_of_row(spelling, row) == saved.second;
  });
  Names found;
  for (int row = 0; row < tables.rows && !moved.empty(); ++row) {
    const std::string& name = names.words()[tables.venue(row)];
    const std::string checksum = checksum_of_row(spelling, row);
    const auto same = std::ranges::find(moved, checksum, &RowChecksums::value_type::second);
    if (same == moved.end() || (rows.contains(name) && rows.at(name) == checksum && name != same->first))
      continue;
    found[same->first] = name;
    moved.erase(same);
  }
  for (const auto& [name, checksum] : moved) {
    if (is_numbered(name))
      throw InputError("the saved conversation does not fit this table: the row that was {:?} has changed",
                       name);
  }
  return found;
}

std::string with_names(std::string_view act, const Names& names) {
  std::string result;
  while (!act.empty()) {
    std::size_t taken = 1;
    std::string put(act.substr(0, 1));
    for (const auto& [before, now] : names) {
      for (const char* const start : {"(name=", " name=", "(name!=", " name!="}) {
        const std::string item = fmt::format("{}{:?}", start, before);
        if (!act.starts_with(item)) continue;
        taken = item.size();
        put = fmt::format("{}{:?}", start, now);
      }
    }
    result += put;
    act.remove_prefix(taken);
  }
  return result;
}

}  // namespace

RowChecksums checksums_of(const Model& model, const std::set<int>& venues) {
  const Spelling* const spelling = model.vocabulary().spelling();
  RowChecksums all;
  for (const int venue : venues) {
    if (const int row = spelling != nullptr ? row_named(model.tables(), venue) : kNone; row != kNone)
      all[model.vocabulary().values(model.tables().name).words()[venue]] = checksum_of_row(*spelling, row);
  }
  return all;
}

std::vector<Conversation::Turn> renamed(const Model& model, std::vector<Conversation::Turn> turns,
                                        const RowChecksums& rows) {
  const Names names = model.vocabulary().spelling() != nullptr ? new_names(model, rows) : Names();
  if (names.empty()) return turns;
  for (Conversation::Turn& turn : turns) {
    for (Utterance& entry : turn.heard) entry.text = with_names(entry.text, names);
    turn.said = with_names(turn.said, names);
  }
  return turns;
}

}  // namespace acerlab::assistant
