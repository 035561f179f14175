// Dialogue policies that do not learn.
#pragma once

namespace acerlab::sim {

/// Both use summary actions (docs/glossary.md) without payloads, whatever the settings say.
enum class Baseline {
  kHandcrafted,
  kRandom,  ///< uniform over the allowed actions
};

}  // namespace acerlab::sim
