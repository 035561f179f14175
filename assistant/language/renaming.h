// Finding the rows of a saved conversation again, in another edition of its table. The name of a row that has
// namesakes depends on the other rows, so the row is known by its cells.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "assistant/language/conversation.h"

namespace acerlab::assistant {

/// By a row's name, a checksum of all its cells as the file spells them.
using RowChecksums = std::map<std::string, std::string>;

/// Empty unless the domain is a table.
RowChecksums checksums_of(const Model& model, const std::set<int>& venues);

/// The turns, with the name that each of those rows has in this model. A row whose cells have changed keeps
/// its name. Throws InputError if that name is only a number among namesakes, which may now be another row's.
std::vector<Conversation::Turn> renamed(const Model& model, std::vector<Conversation::Turn> turns,
                                        const RowChecksums& rows);

}  // namespace acerlab::assistant
