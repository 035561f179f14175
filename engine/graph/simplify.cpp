// Implements the passes of passes.h that remove work.
#include <algorithm>
#include <bit>
#include <map>
#include <ranges>
#include <set>

#include "engine/graph/passes.h"

namespace acerlab::graph {
namespace {

bool are_equal(const Operand& a, const Operand& b) {
  return static_cast<const Region&>(a) == b &&
         std::bit_cast<int>(a.constant) == std::bit_cast<int>(b.constant);
}

/// Returns whether the nodes would write the same values at the same offsets of their outputs' buffers.
bool compute_the_same(const Node& a, const Node& b) {
  Operand moved = b.outputs.front();
  moved.buffer = a.outputs.front().buffer;
  return a.kind == b.kind && a.function == b.function && a.axis == b.axis && a.stream == b.stream &&
         a.ragged == b.ragged && are_equal(a.live, b.live) && are_equal(a.outputs.front(), moved) &&
         moved.buffer->shape == b.outputs.front().buffer->shape &&
         std::ranges::equal(a.inputs, b.inputs, are_equal);
}

/// Returns whether a result should stay available past the end of its segment. It must then be stored, which
/// costs more than most functions do. Its input must be a temporary, which no kernel can write.
bool is_worth_keeping(const Node& earlier, const Node& next) {
  return earlier.function >= Function::kTanh && earlier.function <= Function::kLog &&
         is_temporary(earlier.inputs.front()) && earlier.needless == next.needless;
}

}  // namespace

void remove_dead_code(std::vector<Node>& nodes) {
  std::set<const Buffer*> needed;
  const auto is_needed = [&](const Region& out) {
    return !is_temporary(out) || needed.contains(out.buffer.get());
  };
  std::vector<Node> kept;
  for (Node& node : nodes | std::views::reverse) {
    if (node.kind == Kind::kLabel || (node.kind != Kind::kKernel && !is_needed(node.outputs.front())))
      continue;
    // A write may be partial or may accumulate, so the earlier writes to its buffer stay too.
    Node::for_each_access(
        node, [&](const Region& region, bool /*is_written*/) { needed.insert(region.buffer.get()); });
    kept.push_back(std::move(node));
  }
  std::ranges::reverse(kept);
  nodes = std::move(kept);
}

void remove_common_subexpressions(std::vector<Node>& nodes) {
  std::map<const Buffer*, int> writers;
  for (const Node& node : nodes) {
    for (const Operand& output : node.outputs) ++writers[output.buffer.get()];
  }
  std::map<const Buffer*, std::shared_ptr<Buffer>> replacements;
  std::vector<Node> kept;
  // These nodes' results are still what they would compute. They are filed by their first input's buffer.
  std::multimap<const Buffer*, std::size_t> available;

  for (Node& node : nodes) {
    Node::for_each_access(node, [&](Region& region, bool /*is_written*/) {
      if (const auto found = replacements.find(region.buffer.get()); found != replacements.end())
        region.buffer = found->second;
    });
    if (!kept.empty() && !are_in_one_segment(kept.back(), node))
      std::erase_if(available,
                    [&](const auto& entry) { return !is_worth_keeping(kept[entry.second], node); });

    if (node.outputs.size() == 1 && is_temporary(node.outputs.front()) &&
        writers[node.outputs.front().buffer.get()] == 1) {
      const Buffer* const key = node.inputs.front().buffer.get();
      const auto [first, last] = available.equal_range(key);
      const auto same = std::find_if(
          first, last, [&](const auto& entry) { return compute_the_same(kept[entry.second], node); });
      if (same != last) {
        replacements[node.outputs.front().buffer.get()] = kept[same->second].outputs.front().buffer;
        continue;
      }
      available.emplace(key, kept.size());
    } else {
      std::erase_if(available, [&](const auto& entry) { return overwrites_input(node, kept[entry.second]); });
    }
    kept.push_back(std::move(node));
  }
  nodes = std::move(kept);
}

}  // namespace acerlab::graph
