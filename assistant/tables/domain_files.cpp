#include "assistant/tables/domain_files.h"

#include "assistant/tables/table.h"
#include "assistant/tables/understood.h"
#include "engine/error.h"
#include "sim/domains/pydial_files.h"
#include "sim/domains/random_tables.h"
#include "sim/domains/restaurants.h"

namespace acerlab::assistant {

std::vector<std::string> domain_files(const std::string& name_or_path) {
  if (name_or_path == kRestaurants || name_or_path == kRandomTables) return {};
  if (!name_or_path.ends_with(kRulesSuffix)) return {name_or_path};
  return {name_or_path, database_beside(name_or_path)};
}

Domain load_domain(const std::string& name_or_path, const ColumnChoices& choices) {
  if (is_workbook(name_or_path))
    throw InputError("{:?} is a workbook; save it as CSV, and give that file", name_or_path);
  if (std::optional<Domain> stored = read_understood(name_or_path, choices)) return std::move(*stored);
  if (is_table(name_or_path)) return read_table(name_or_path, choices).domain;
  const auto& [name, slots, labels, numbers, lists, missing, kept, skipped, encoding, disabled] = choices;
  if (name || encoding ||
      slots.size() + labels.size() + numbers.size() + missing.size() + kept.size() + skipped.size() +
              lists.size() >
          0) {
    throw InputError(
        "{:?} is no CSV file; leave out --name-column, --search-slots and the other flags for a table",
        name_or_path);
  }
  if (name_or_path == kRestaurants) return restaurants();
  if (name_or_path == kRandomTables) return random_table(0, 0);
  if (!name_or_path.ends_with(kRulesSuffix))
    throw InputError("there is no domain {:?}; give \"{}\", \"{}\", a table saved as X.csv, or PyDial's X{}",
                     name_or_path, kRestaurants, kRandomTables, kRulesSuffix);
  Domain domain = read_pydial_files(name_or_path);
  domain.widens_goals = !choices.uses(Heuristic::kExactGoals);
  validate(domain);
  return domain;
}

}  // namespace acerlab::assistant
