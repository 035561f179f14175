// Finds the rows of a saved conversation in an edited version of its table. Rows with the same name get
// suffixes that depend on the other rows (sim/domains/namesakes.h), so rows are identified by their cells.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "assistant/language/conversation.h"

namespace acerlab::assistant {

/// Maps a row's name to a checksum of its raw cells.
using RowChecksums = std::map<std::string, std::string>;

/// Returns the checksums of the rows named `venues`, or an empty map unless the domain came from a CSV file.
RowChecksums checksums_of(const Model& model, const std::set<int>& venues);

/// Rewrites `turns` to use the names that `rows` have in `model`. A row whose cells have changed keeps its
/// name. Throws InputError if that name is numbered, like "copper lodge (#2)", as it may mean another row.
std::vector<Conversation::Turn> renamed(const Model& model, std::vector<Conversation::Turn> turns,
                                        const RowChecksums& rows);

}  // namespace acerlab::assistant
