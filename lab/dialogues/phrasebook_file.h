// A user's synonyms and sentences, from TOML. docs/conversations.md is the manual.
#pragma once

#include <filesystem>

#include "assistant/language/phrasebook.h"

namespace acerlab::lab {

/// Whatever is wrong with its form is an InputError that names the line.
assistant::Phrasebook read_phrasebook(const std::filesystem::path& file);

}  // namespace acerlab::lab
