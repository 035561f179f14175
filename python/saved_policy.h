// One seed's policy of a run, for acerlab.load.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

#include "app/run_folder.h"
#include "python/numbering.h"
#include "rl/agent.h"

namespace acerlab::python {

class SavedPolicy {
 public:
  /// The flags are `run` and perhaps `seed`, as for `chat`.
  explicit SavedPolicy(const app::Arguments& flags);

  std::uint64_t seed() const { return seed_; }
  std::filesystem::path path() const { return folder_.policy(seed_); }
  const rl::Spaces& spaces() const { return policy_.spaces; }
  const Numbering& numbering() const { return numbering_; }

  /// The number of the greedy action. An empty mask allows all.
  std::int64_t predict(std::span<const float> observation, std::span<const bool> mask) const;
  /// As `eval` would with these flags, if the run had no other seed.
  sim::Score evaluate(const app::Arguments& flags) const;

 private:
  app::RunFolder folder_;
  std::uint64_t seed_;
  rl::Policy policy_;
  rl::Agent agent_;
  Numbering numbering_;
};

}  // namespace acerlab::python
