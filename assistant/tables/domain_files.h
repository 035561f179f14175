// Loads any domain that a user can name.
#pragma once

#include <string>
#include <vector>

#include "assistant/tables/choices.h"
#include "sim/domains/domain.h"

namespace acerlab::assistant {

/// Loads a built-in domain by its name, a CSV file, or PyDial's `X-rules.json` with the `X-dbase.db` beside
/// it. The name `random` gives the first random table. A run's copy of a file gives the domain that the run
/// stored beside it. Throws InputError if a file is missing or damaged, or if PyDial's two files disagree.
Domain load_domain(const std::string& name_or_path, const ColumnChoices& choices = {});

/// Returns the files that `load_domain` reads, which lie in one folder. The first is the one that it is
/// given.
std::vector<std::string> domain_files(const std::string& name_or_path);

}  // namespace acerlab::assistant
