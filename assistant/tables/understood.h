// A domain as it was understood, stored beside a run's copy of its file. The run then never guesses again, so
// later releases are free to guess otherwise. docs/formats.md describes the file.
#pragma once

#include <optional>
#include <string>

#include "assistant/tables/choices.h"
#include "sim/domains/domain.h"

namespace acerlab::assistant {

/// Stores what `choices` made of the domain's file at `path`.
void write_understood(const Domain& domain, const std::string& path, const ColumnChoices& choices);

/// Nothing unless a domain is stored beside `path`, and was made from the same bytes under the same choices.
/// Throws InputError if it is damaged.
std::optional<Domain> read_understood(const std::string& path, const ColumnChoices& choices);

}  // namespace acerlab::assistant
