// Reads the PyDial dialogue toolkit's pair of domain files: an ontology in JSON and a table in SQLite.
#pragma once

#include <string>
#include <string_view>

#include "sim/domains/domain.h"

namespace acerlab::sim {

inline constexpr std::string_view kRulesSuffix = "-rules.json";

std::string database_beside(const std::string& rules_path);

/// Reads `X-rules.json`, and table X of the `X-dbase.db` beside it. The caller must validate the result.
Domain read_pydial_files(const std::string& rules_path);

}  // namespace acerlab::sim
