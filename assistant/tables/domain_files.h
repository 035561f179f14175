// Loads a dialogue domain (a table of entities, see sim/domains/domain.h) by its name or path.
#pragma once

#include <string>
#include <vector>

#include "assistant/tables/choices.h"
#include "sim/domains/domain.h"

namespace acerlab::assistant {

/// Loads a built-in domain, a CSV file, or PyDial's `X-rules.json` with the `X-dbase.db` beside it. The name
/// `random` gives the first random table. If a parsed domain is stored beside the file (understood.h), that
/// is returned. Throws InputError if a file is missing or damaged, or if PyDial's two files disagree.
Domain load_domain(const std::string& name_or_path, const ColumnChoices& choices = {});

/// Returns the files that `load_domain` reads, all in one folder and starting with the given one.
std::vector<std::string> domain_files(const std::string& name_or_path);

}  // namespace acerlab::assistant
