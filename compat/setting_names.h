// In the first release an algorithm named the settings that it reads, and its defaults, as flags would.
#pragma once

#include <string>
#include <vector>

namespace acerlab::rl {

struct Algorithm;

/// For `Algorithm::reads`: what every algorithm on the engine reads, and `more`.
std::vector<std::string> network_settings(std::vector<std::string> more);
/// The same for one that explores with ε and keeps a replay.
std::vector<std::string> replay_settings(std::vector<std::string> more);
/// An InputError if a GPU is wanted for the named algorithm, which runs on the host.
void require_cpu(bool gpu_wanted, const std::string& algorithm);

namespace compat {

/// Gives an algorithm that has `reads` the matching `features`, or the other way round.
void describe_both_ways(Algorithm& algorithm);

}  // namespace compat
}  // namespace acerlab::rl
