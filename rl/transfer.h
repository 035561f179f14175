// Carrying a policy over to other observations and actions, by their names.
#pragma once

#include <string>
#include <vector>

#include "rl/policy.h"

namespace acerlab::rl {

/// How one kind of name differs between two spaces. Order does not count.
struct Change {
  const char* kind;  ///< such as "belief cell"
  int kept = 0;
  std::vector<std::string> added, dropped;
};

/// For the belief cells, the summary actions and the payload slots.
std::vector<Change> changes(const Spaces& from, const Spaces& to);

/// Such as `payload slots "pool" and "spa"`. Of many names only the first few are given.
std::string some_names(const char* kind, const std::vector<std::string>& names);

/// Why a shared network that was trained on `from` cannot run on `to`, or nothing. Only the nodes may differ.
std::string why_not_shared(const Spaces& from, const Spaces& to);

/// `fresh`, with the weights of `trained` wherever both have the cell, the summary action or the payload
/// slot. Under the joint head, a payload takes the mean output of those that agree with it on the slots kept;
/// if it has a new slot, its fresh weights are added to that. An InputError if the hidden layers or the set
/// of heads differ, or if both have payload heads and they are not of one kind. A shared network goes over
/// whole.
Policy transfer(const Policy& trained, Policy fresh);

}  // namespace acerlab::rl
