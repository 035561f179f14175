// Which variables a value was computed from. Autodiff uses this to refuse a gradient that would miss a path.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace acerlab {

/// A point in the order of the ops and in-place writes of this process.
using Moment = std::uint64_t;

/// Why no gradient can flow along a path.
enum class Cut { kNone, kGradient, kAssigned, kOverwritten, kNetworkInput };

/// The paths of one kind from a variable to a value.
struct Dependence {
  Moment variable;  ///< when it was made, which identifies it
  Moment version;   ///< of its storage when it was last read; a value from older weights is a constant
  Cut cut = Cut::kNone;
  Moment cut_at = 0;
};
using Dependences = std::vector<Dependence>;

/// Keeps one entry for each variable and kind of path.
inline void merge(Dependences& all, const Dependences& more) {
  for (const Dependence& next : more) {
    const auto same = std::ranges::find_if(
        all, [&](const Dependence& one) { return one.variable == next.variable && one.cut == next.cut; });
    if (same == all.end()) {
      all.push_back(next);
    } else {
      same->version = std::max(same->version, next.version);
      same->cut_at = std::max(same->cut_at, next.cut_at);
    }
  }
}

/// The same, after a step that autodiff cannot go back through.
inline Dependences cut_off(Dependences paths, Cut cut, Moment now) {
  for (Dependence& path : paths) {
    if (path.cut == Cut::kNone) path.cut = cut;
    path.cut_at = now;
  }
  return paths;
}

}  // namespace acerlab
