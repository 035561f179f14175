// Stores a parsed domain beside a training run's copy of its source file. The run then never parses the file
// again, so changes to the reader's heuristics cannot affect it. docs/formats.md describes the format.
#pragma once

#include <optional>
#include <string>

#include "assistant/tables/choices.h"
#include "sim/domains/domain.h"

namespace acerlab::assistant {

/// Stores `domain`, which was parsed from `path` with `choices`.
void write_understood(const Domain& domain, const std::string& path, const ColumnChoices& choices);

/// Returns nullopt unless a domain is stored beside `path` and was parsed from the same bytes with the same
/// choices. Throws InputError if the stored file is damaged.
std::optional<Domain> read_understood(const std::string& path, const ColumnChoices& choices);

}  // namespace acerlab::assistant
