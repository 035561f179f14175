// What dialogues are about: an ontology and a table of entities, as text.
#pragma once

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

/// All text is trimmed and in lower case.
struct Domain {
  std::string name;
  std::string noun;                       ///< what one entity is, such as "restaurant"
  std::vector<std::string> requestable;   ///< every slot, in the order of the payload's bits
  std::vector<Informable> informable;     ///< in the order of the belief; `name` is one of them
  std::vector<std::string> search_slots;  ///< what goals constrain; the earlier wins a tie in belief
  /// [entity][requestable slot]. A value that is not available is empty.
  std::vector<std::vector<std::string>> rows;
};

/// A built-in domain by its name, or PyDial's `X-rules.json` with the `X-dbase.db` beside it.
/// Throws InputError if a file is missing, damaged or at odds with the other.
Domain load_domain(const std::string& name_or_path);

/// Throws InputError unless the slots, their values and the rows agree.
void validate(const Domain& domain);

}  // namespace acerlab::sim
