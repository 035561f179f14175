// Reads a user's synonyms and sentence templates from a TOML file. docs/conversations.md is the manual.
#pragma once

#include <filesystem>

#include "assistant/language/phrasebook.h"

namespace acerlab::lab {

/// Throws InputError, naming the line, if the file is malformed.
assistant::Phrasebook read_phrasebook(const std::filesystem::path& file);

}  // namespace acerlab::lab
