// Implements `fuse` of passes.h. It works back from the last node, and runs each one as late as it can. A
// value is then computed beside its first reader, and often never leaves its tile.
#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

#include "engine/graph/passes.h"
#include "engine/graph/tiling.h"

namespace acerlab::graph {
namespace {

/// Instructions with the same tiles fuse, provided that each row of one depends only on that row of the
/// others.
struct ByTiles {
  static constexpr bool kIsFused = true;

  std::optional<Tiling> tiling_of(const Launch& launch) const {
    const Node& node = launch.first();
    if (node.kind != Kind::kInstruction) return {};
    const Tiling tiling = Tiling::of(node);
    const std::int64_t depth = is_reduction(node.function) ? node.inputs.front().shape[node.axis] : 1;
    if (node.outputs.front().shape.elements() / tiling.learners / tiling.rows * depth > widest_row) return {};
    return tiling;
  }
  bool can_share(const Launch& a, const Launch& b) const {
    const std::optional<Tiling> first = tiling_of(a), second = first ? tiling_of(b) : std::nullopt;
    return second && first->matches(*second);
  }
  static bool is_row_local(const Node& node, const Operand& operand) {
    return node.kind == Kind::kInstruction && RowLayout::of(node, operand);
  }

  std::int64_t widest_row;
};

/// On a GPU, lone nodes of one kind share a launch if they are independent. One alone seldom fills the card.
struct SideBySide {
  static constexpr bool kIsFused = false;

  static bool can_share(const Launch& a, const Launch& b) {
    constexpr std::size_t kMostNodes = 64;
    const auto is_lone = [](const Launch& launch) { return !launch.is_fused && !launch.first().uses_blas; };
    return is_lone(a) && is_lone(b) && a.first().kind == b.first().kind && a.first().kind != Kind::kToDense &&
           b.nodes.size() < kMostNodes;
  }
  static bool is_row_local(const Node& /*node*/, const Operand& /*operand*/) { return false; }
};

/// Merges the launches of one segment, which it is given from the last to the first.
template <class Rule>
class Scheduler {
 public:
  explicit Scheduler(Rule rule) : rule_(rule) {}

  void add(Launch launch) {
    std::vector<Access> own;
    for (const Node& node : launch.nodes) {
      Node::for_each_access(node, [&](const Operand& operand, bool is_written) {
        own.push_back({operand, is_written, rule_.is_row_local(node, operand)});
      });
    }
    std::size_t place = 0;
    for (const Access& access : own) place = std::max(place, latest_place(access));
    while (place < reversed_.size() && !rule_.can_share(launch, reversed_[place])) ++place;
    for (Access& access : own) {
      access.place = place;
      Accesses& all = accesses_[key_of(access.region)];
      (access.is_written ? all.writes : all.reads).push_back(std::move(access));
    }

    if (place == reversed_.size()) {
      std::ranges::reverse(launch.nodes);
      return reversed_.push_back(std::move(launch));
    }
    reversed_[place].nodes.push_back(std::move(launch.nodes.front()));
    reversed_[place].is_fused = Rule::kIsFused;
  }

  /// Appends the merged launches, from the last to the first, and starts a new segment.
  void flush(std::vector<Launch>& all) {
    for (Launch& launch : reversed_) {
      std::ranges::reverse(launch.nodes);
      all.push_back(std::move(launch));
    }
    reversed_.clear();
    accesses_.clear();
  }

  bool continues_with(const Launch& launch) const {
    return reversed_.empty() || are_in_one_segment(reversed_.back().first(), launch.first());
  }

 private:
  struct Access {
    Region region;
    bool is_written, is_row_local;
    std::size_t place = 0;
  };
  struct Accesses {
    std::vector<Access> reads, writes;
  };

  /// Buffers that have addresses may overlap each other, so they are all filed together.
  static const Buffer* key_of(const Region& region) {
    return is_temporary(region) ? region.buffer.get() : nullptr;
  }

  /// Returns the index of the latest launch in which the access may happen.
  std::size_t latest_place(const Access& access) {
    std::size_t place = 0;
    const auto precede = [&](const std::vector<Access>& all) {
      for (const Access& later : all) {
        const bool can_share =
            access.is_row_local && later.is_row_local && access.region.buffer == later.region.buffer;
        const std::size_t bound = later.place + (can_share ? 0 : 1);
        if (bound > place && may_overlap(access.region, later.region)) place = bound;
      }
    };
    const Accesses& later = accesses_[key_of(access.region)];
    precede(later.writes);
    if (access.is_written) precede(later.reads);
    return place;
  }

  Rule rule_;
  std::vector<Launch> reversed_;  // their nodes are in reverse order too
  std::map<const Buffer*, Accesses> accesses_;
};

template <class Rule>
void merge(std::vector<Launch>& launches, Rule rule) {
  Scheduler<Rule> scheduler(rule);
  std::vector<Launch> merged;
  for (Launch& launch : launches | std::views::reverse) {
    if (!scheduler.continues_with(launch)) scheduler.flush(merged);
    scheduler.add(std::move(launch));
  }
  scheduler.flush(merged);
  std::ranges::reverse(merged);
  launches = std::move(merged);
}

}  // namespace

void fuse(std::vector<Launch>& launches, Device device) {
  // One block of a GPU runs a whole tile, so a very wide row is better spread over a grid of its own.
  constexpr std::int64_t kWidestOnGpu = 8192;
  merge(launches, ByTiles{device.is_cuda() ? kWidestOnGpu : INT64_MAX});
  if (device.is_cuda()) merge(launches, SideBySide());
}

}  // namespace acerlab::graph
