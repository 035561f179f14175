// Helps tests compare the contents of replay buffers.
#pragma once

#include <vector>

#include "rl/replay.h"

namespace acerlab::test {

/// Flattens every field of the episodes into one list.
inline std::vector<double> numbers_in(const std::vector<rl::HostEpisode>& episodes) {
  std::vector<double> all;
  for (const rl::HostEpisode& episode : episodes) {
    all.push_back(static_cast<double>(episode.size()));
    for (const auto& [cells, mask, turn, mu_summary, mu_payload] : episode) {
      for (const auto [index, value] : cells) all.insert(all.end(), {static_cast<double>(index), value});
      for (const auto* floats : {&mask, &mu_summary, &mu_payload})
        all.insert(all.end(), floats->begin(), floats->end());
      for (const auto whole : {turn.payload, turn.greedy_payload}) all.push_back(static_cast<double>(whole));
      for (const int whole : {turn.summary, turn.greedy_summary, turn.place}) all.push_back(whole);
      all.insert(all.end(), {turn.epsilon, turn.reward, turn.acted});
    }
  }
  return all;
}

}  // namespace acerlab::test
