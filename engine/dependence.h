// Tracks which variables a value depends on, so that autodiff can reject a gradient that would miss a path.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace acerlab {

/// A logical timestamp that orders this process's ops and in-place writes.
using Moment = std::uint64_t;

/// The reason why no gradient can flow along a path, or kNone if one can.
enum class Cut { kNone, kGradient, kAssigned, kOverwritten, kReplayed };

/// Summarises all paths from one variable to a value that have the same `cut`.
struct Dependence {
  Moment variable;  ///< the variable's creation time, which identifies it
  Moment version;   ///< of the variable when last read; a value computed from an older version is a constant
  Cut cut = Cut::kNone;
  Moment cut_at = 0;
};
using Dependences = std::vector<Dependence>;

/// Adds `more` to `all`, keeping one entry per pair of variable and `cut`.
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

/// Returns `paths` extended by an operation at time `now` that autodiff cannot differentiate.
inline Dependences cut_off(Dependences paths, Cut cut, Moment now) {
  for (Dependence& path : paths) {
    if (path.cut == Cut::kNone) path.cut = cut;
    path.cut_at = now;
  }
  return paths;
}

}  // namespace acerlab
