#include "engine/nn/stem.h"

#include <algorithm>
#include <map>

#include "kernels/network.h"

namespace acerlab::nn {

Stem stem_of(const std::vector<Step>& steps, const Readers& readers) {
  std::map<std::string, int> uses;
  for (const Step& step : steps) uses[step.name] += step.op == "linear" || step.op == "parameter" ? 1 : 0;
  const auto is_layer = [&](int i) {
    return i != kReturned && steps[i].op == "linear" && uses[steps[i].name] == 1;
  };
  // Returns the layers that read this one's ReLU, or none if anything else needs its values.
  const auto layers_after = [&](int layer) -> std::vector<int> {
    const std::vector<int>& own = readers[layer];
    if (!is_layer(layer) || own.size() != 1 || own[0] == kReturned || steps[own[0]].op != "relu") return {};
    const std::vector<int>& next = readers[own[0]];
    return next.size() <= kernels::Topology::kMaxHeads && std::ranges::all_of(next, is_layer)
               ? next
               : std::vector<int>();
  };

  const auto first =
      std::ranges::find_if(readers[0], [&](int i) { return is_layer(i) && !layers_after(i).empty(); });
  if (first == readers[0].end()) return {};
  Stem stem{{*first}, layers_after(*first)};
  while (stem.heads.size() == 1 && stem.trunk.size() < kernels::Topology::kMaxDepth &&
         !layers_after(stem.heads[0]).empty()) {
    stem.trunk.push_back(stem.heads[0]);
    stem.heads = layers_after(stem.heads[0]);
  }
  return stem;
}

}  // namespace acerlab::nn
