// Transfers a policy to other observations and actions, matched by name. docs/glossary.md defines the terms.
#pragma once

#include <string>
#include <vector>

#include "rl/policy.h"

namespace acerlab::rl {

/// Describes how one list of names differs between two Spaces, ignoring order.
struct Change {
  const char* kind;  ///< such as "belief cell"
  int kept = 0;
  std::vector<std::string> added, dropped;
};

/// Returns one Change each for the belief cells, the summary actions and the payload slots.
std::vector<Change> changes(const Spaces& from, const Spaces& to);

/// Returns text such as `payload slots "pool" and "spa"`. A long list is abbreviated.
std::string some_names(const char* kind, const std::vector<std::string>& names);

/// Returns why a shared network trained on `from` cannot run on `to`, or "" if only the nodes differ.
std::string why_not_shared(const Spaces& from, const Spaces& to);

/// Returns `fresh` with the weights of `trained` for every cell, summary action and payload slot that both
/// have. With the joint head, a payload gets the mean weights of the trained payloads that agree with it on
/// the common slots, plus its fresh weights if it has a new slot. A shared network is copied whole. Throws
/// InputError if the hidden layers, the sets of heads or the kinds of payload head differ.
Policy transfer(const Policy& trained, Policy fresh);

}  // namespace acerlab::rl
