// What dialogues are about: an ontology and a table of entities, as text.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace acerlab::sim {

/// The slot that identifies an entity.
inline constexpr const char* kNameSlot = "name";

/// A slot whose value the user can state, and so one that has a belief.
struct Informable {
  std::string slot;
  std::vector<std::string> values;
};

/// How a policy sees what the user wants of a slot: a cell a value, or only the largest few probabilities.
/// A situated belief is the compact one, and where the dialogue stands. The next two kinds show only the goal
/// as a whole, and then the actions name no slot either. A per-slot belief gives every slot the same cells,
/// as the shared network needs.
enum class BeliefKind { kFull, kCompact, kSituated, kSlotFree, kEnriched, kPerSlot };

/// The two populations of simulated users.
enum class Users { kPyDial, kPeople };

/// By a cell's text, the values that it counts as.
using CountsAs = std::map<std::string, std::vector<std::string>>;

/// The numbers of a search slot.
struct Scale {
  std::string before, after;              ///< a currency or a unit
  std::map<std::string, double> numbers;  ///< by a cell's text
};

/// A table's header and cells as its file has them, with the columns that the domain drops.
struct Spelling {
  std::vector<std::string> headers;
  std::vector<std::vector<std::string>> rows;
  std::map<std::string, std::size_t> column_of;  ///< by slot
};

/// All text but `spelling` is `folded`.
struct Domain {
  std::string name;
  std::string noun;                       ///< what one entity is, such as "restaurant"
  std::vector<std::string> requestable;   ///< every slot, in the order of the payload's bits
  std::vector<Informable> informable;     ///< in the order of the belief; `name` is one of them
  std::vector<std::string> search_slots;  ///< what goals constrain; the earlier wins a tie in belief
  /// [entity][requestable slot]. A value that is not available is empty.
  std::vector<std::vector<std::string>> rows;
  BeliefKind belief = BeliefKind::kFull;  ///< unless the settings say otherwise
  /// Whether goals may match more rows than the benchmark's rule allows, even where that rule gives some.
  bool widens_goals = true;
  std::vector<std::string> assumptions;  ///< the guesses that could be wrong, each with how to overrule it
  /// By slot, the cells that are not just one value. A list counts as its items and a number as its range. A
  /// name that tells namesakes apart is a value itself, and counts as the name that they share.
  std::map<std::string, CountsAs> counts_as;
  std::map<std::string, Scale> scales;       ///< by slot
  std::shared_ptr<const Spelling> spelling;  ///< null unless it is a table
  Users users = Users::kPyDial;              ///< unless the settings say otherwise
};

/// Throws InputError unless the slots, their values and the rows agree.
void validate(const Domain& domain);

}  // namespace acerlab::sim
