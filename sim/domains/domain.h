// What dialogues are about: an ontology and a table of entities, as text.
#pragma once

#include <map>
#include <memory>
#include <optional>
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

/// Releases up to the version 3 of the rules for reading a domain did not store what they had understood, so
/// their rules are kept. Runs do now (understood.h), so a guess can change without a further version.
inline constexpr int kLatestRules = 4;
/// The first that knows lists, namesakes and exact numbers, and whose tables meet people.
inline constexpr int kRulesForPeople = 3;

/// The roles of a table's columns, by their headers. What is not given is guessed.
struct ColumnChoices {
  std::optional<std::string> name;
  std::vector<std::string> search_slots;
  std::vector<std::string>
      labels;  ///< columns whose cells are text, even those that look like numbers or gaps
  std::vector<std::string> numbers;  ///< columns whose cells are numbers, even if they look like labels
  std::vector<std::string> missing;  ///< more words for a missing value
  std::vector<int> kept_lines, skipped_lines;
  int rules = kLatestRules;
  std::vector<std::string> lists;  ///< columns whose cells hold several values, even if they do not look it
  std::optional<std::string> encoding;  ///< a name that iconv knows; UTF-8 if there is none
};

/// A built-in domain by its name, a CSV file, or PyDial's `X-rules.json` with the `X-dbase.db` beside it.
/// `random` is the first of random_tables.h. Throws InputError if a file is missing, damaged or at odds with
/// the other. A run's copy of a file gives the domain that the run stored beside it.
Domain load_domain(const std::string& name_or_path, const ColumnChoices& choices = {});

/// The files that `load_domain` reads, which lie in one folder. The first is the one that it is given.
std::vector<std::string> domain_files(const std::string& name_or_path);

/// Throws InputError unless the slots, their values and the rows agree.
void validate(const Domain& domain);

}  // namespace acerlab::sim
