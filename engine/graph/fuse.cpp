// Implements `fuse` of passes.h.
#include <algorithm>
#include <map>
#include <optional>
#include <set>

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

/// Adds lone nodes, one by one, to the first launch that can take them. A conflict between two accesses is
/// the same in both directions of time, so given the nodes in reverse, it runs each as late as possible
/// instead.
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
    for (const Access& access : own) place = std::max(place, first_place(access));
    while (place < launches_.size() && !rule_.can_share(launch, launches_[place])) ++place;
    for (Access& access : own) {
      access.place = place;
      Accesses& all = accesses_[key_of(access.region)];
      (access.is_written ? all.writes : all.reads).push_back(std::move(access));
    }

    if (place == launches_.size()) return launches_.push_back(std::move(launch));
    launches_[place].nodes.push_back(std::move(launch.nodes.front()));
    launches_[place].is_fused = Rule::kIsFused;
  }

  std::vector<Launch> take() { return std::move(launches_); }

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

  /// Returns the index of the first launch in which the access may happen.
  std::size_t first_place(const Access& access) {
    std::size_t place = 0;
    const auto follow = [&](const std::vector<Access>& all) {
      for (const Access& other : all) {
        const bool can_share =
            access.is_row_local && other.is_row_local && access.region.buffer == other.region.buffer;
        const std::size_t bound = other.place + (can_share ? 0 : 1);
        if (bound > place && may_overlap(access.region, other.region)) place = bound;
      }
    };
    const Accesses& other = accesses_[key_of(access.region)];
    follow(other.writes);
    if (access.is_written) follow(other.reads);
    return place;
  }

  Rule rule_;
  std::vector<Launch> launches_;
  std::map<const Buffer*, Accesses> accesses_;
};

template <class Rule>
std::vector<Launch> scheduled_early(std::vector<Launch> launches, Rule rule) {
  Scheduler<Rule> scheduler(rule);
  for (Launch& launch : launches) scheduler.add(std::move(launch));
  return scheduler.take();
}

std::vector<Launch> reversed(std::vector<Launch> launches) {
  std::ranges::reverse(launches);
  for (Launch& launch : launches) std::ranges::reverse(launch.nodes);
  return launches;
}

template <class Rule>
std::vector<Launch> scheduled_late(std::vector<Launch> launches, Rule rule) {
  return reversed(scheduled_early(reversed(std::move(launches)), rule));
}

/// Estimates the bytes that pass through memory from one of the launches to another.
std::size_t traffic(const std::vector<Launch>& launches) {
  std::map<const Buffer*, std::set<const Launch*>> users;
  for (const Launch& launch : launches) {
    for (const Node& node : launch.nodes)
      Node::for_each_access(node, [&](const Region& region, bool /*is_written*/) {
        users[region.buffer.get()].insert(&launch);
      });
  }
  std::size_t bytes = 0;
  for (const auto& [buffer, own] : users) bytes += own.size() > 1 ? own.size() * buffer->bytes : 0;
  return bytes;
}

// A late schedule computes a value beside its first reader, and an early one consumes it beside its producer.
// Which of them stores less depends on the graph.
std::vector<Launch> fuse_segment(std::vector<Launch> segment, Device device) {
  // One block of a GPU runs a whole tile, so a very wide row is better spread over a grid of its own.
  constexpr std::int64_t kWidestOnGpu = 8192;
  const ByTiles rule{device.is_cuda() ? kWidestOnGpu : INT64_MAX};
  std::vector<Launch> early = scheduled_early(segment, rule), late = scheduled_late(std::move(segment), rule);
  std::vector<Launch> best = std::move(traffic(early) < traffic(late) ? early : late);
  return device.is_cuda() ? scheduled_late(std::move(best), SideBySide()) : best;
}

}  // namespace

void fuse(std::vector<Launch>& launches, Device device) {
  const auto is_boundary = [](const Launch& a, const Launch& b) {
    return !are_in_one_segment(a.first(), b.first());
  };
  std::vector<Launch> fused;
  for (auto begin = launches.begin(), end = begin; begin != launches.end(); begin = end) {
    end = std::adjacent_find(begin, launches.end(), is_boundary);
    if (end != launches.end()) ++end;
    std::ranges::move(fuse_segment({std::move_iterator(begin), std::move_iterator(end)}, device),
                      std::back_inserter(fused));
  }
  launches = std::move(fused);
}

}  // namespace acerlab::graph
