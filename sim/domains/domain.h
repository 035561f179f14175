// A domain as text: the table of entities that dialogues are about, its slots (columns) and their values.
// docs/glossary.md defines search slot, belief, payload, people and namesakes.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace acerlab::sim {

inline constexpr const char* kNameSlot = "name";

/// A slot whose value the user can state, so that the system tracks probabilities for its values.
struct Informable {
  std::string slot;
  std::vector<std::string> values;
};

/// How the observation encodes what the user wants. kFull has one probability per value, and kCompact only
/// each slot's largest few. kSituated adds discrete dialogue state to kCompact. kSlotFree and kEnriched show
/// only the likeliest joint goals, and their actions name no slot. kPerSlot gives every slot the same
/// features, which the network that shares weights across slots requires.
enum class BeliefKind { kFull, kCompact, kSituated, kSlotFree, kEnriched, kPerSlot };

/// The two kinds of simulated user: those of sim/rules/user.h and those of sim/rules/people.h.
enum class Users { kPyDial, kPeople };

/// Maps the text of a table cell to the search values that it matches.
using CountsAs = std::map<std::string, std::vector<std::string>>;

/// The parsed numbers of a numeric search slot.
struct Scale {
  std::string before, after;              ///< the text around each number, such as a currency or a unit
  std::map<std::string, double> numbers;  ///< keyed by the text of the table cell
  std::string clock;  ///< for times or dates, their format as strptime takes it; the numbers are then seconds
};

/// A table's header and cells exactly as written in its file, including the columns that the domain drops.
struct Spelling {
  std::vector<std::string> headers;
  std::vector<std::vector<std::string>> rows;
  std::map<std::string, std::size_t> column_of;  ///< by slot
};

/// All text except `spelling` is normalised by `folded` (text.h).
struct Domain {
  std::string name;
  std::string noun;                       ///< what one entity is, such as "restaurant"
  std::vector<std::string> requestable;   ///< every slot, in the order of the payload's bits
  std::vector<Informable> informable;     ///< in the order of the belief; `name` is one of them
  std::vector<std::string> search_slots;  ///< the slots that goals constrain; earlier ones win ties
  /// [entity][requestable slot]. A value that is not available is empty.
  std::vector<std::vector<std::string>> rows;
  BeliefKind belief = BeliefKind::kFull;  ///< the default, which Settings can override
  /// Whether goals may match more than 3 rows when the stricter goals reach few rows (sim/model/goal_list.h).
  bool widens_goals = true;
  std::vector<std::string> assumptions;  ///< the table reader's guesses, each with how to override it
  /// Per slot, the table cells that match other values: a list matches its items, and a number its range. A
  /// disambiguated name, such as "copper lodge (seafront)", is a value itself and also matches the shared
  /// name.
  std::map<std::string, CountsAs> counts_as;
  std::map<std::string, Scale> scales;       ///< by slot
  std::shared_ptr<const Spelling> spelling;  ///< null unless the domain was read from a CSV file
  Users users = Users::kPyDial;              ///< the default, which Settings can override
};

/// Throws InputError unless the slots, their values and the rows are consistent.
void validate(const Domain& domain);

}  // namespace acerlab::sim
