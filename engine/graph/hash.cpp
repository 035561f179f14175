#include "engine/graph/hash.h"

#include <algorithm>
#include <bit>
#include <map>

#include "engine/graph/print.h"

namespace acerlab::graph {
namespace {

class Hasher {
 public:
  explicit Hasher(const std::function<std::vector<std::byte>(const Region&)>& contents)
      : contents_(contents) {}

  void visit(const Node& node) {
    Digest digest;
    digest.add(name_of(node));
    if (node.kind == Kind::kInstruction)
      digest.add(has_depth(node.function) ? node.axis : 0).add(node.stream);
    if (node.live) digest.add(of(node.live)).add(node.ragged);
    for (const Operand& input : node.inputs) {
      // A kernel's own tables and buffers are not part of what the user wrote.
      if (node.kind == Kind::kKernel && !states_.contains(input.buffer.get())) continue;
      digest.add(input ? of(input) : std::bit_cast<std::uint32_t>(input.constant))
          .add(input.is_differentiable);
    }
    for (std::uint64_t number = 0; const Operand& output : node.outputs) {
      const std::uint64_t value = Digest(digest).add(number++).value;
      if (output) node.kind == Kind::kLabel ? label(output, value) : write(output, value);
    }
  }

  std::uint64_t of(const Region& region) const {
    const auto found = states_.find(region.buffer.get());
    if (found == states_.end())
      return is_temporary(region) ? 0 : Digest().add(region.shape).add(contents_(region)).value;
    for (const auto& [labelled, value] : found->second.labels) {
      if (*labelled == region) return value;
    }
    return found->second.whole().add(geometry(region)).value;
  }

 private:
  /// What one buffer holds: either the result of some writes, or labelled regions.
  struct State {
    Digest whole() const {
      std::uint64_t total = 0;
      for (const auto& [region, value] : labels) total += value;
      return labels.empty() ? writes : Digest().add(total);
    }

    Digest writes;
    std::vector<std::pair<const Region*, std::uint64_t>> labels;
  };

  void label(const Region& region, std::uint64_t value) {
    auto& labels = states_[region.buffer.get()].labels;
    std::erase_if(labels, [&](const auto& earlier) { return *earlier.first == region; });
    labels.emplace_back(&region, value);
  }

  void write(const Region& region, std::uint64_t value) {
    const auto [entry, is_new] = states_.try_emplace(region.buffer.get());
    Digest writes = entry->second.whole();
    if (const Buffer& all = *region.buffer;
        is_new && all.has_initial_values && all.bytes == all.shape.elements() * region.type.size)
      writes.add(contents_({region.buffer, 0, region.type, all.shape, all.shape.packed_strides()}));
    entry->second = {writes.add(value).add(geometry(region))};
  }

  static std::uint64_t geometry(const Region& region) {
    Digest digest;
    digest.add(region.type.name).add(region.offset).add(region.shape);
    for (const Axis axis : kAxes) digest.add(region.stride(axis));
    return digest.value;
  }

  const std::function<std::vector<std::byte>(const Region&)>& contents_;
  std::map<const Buffer*, State> states_;
};

}  // namespace

std::uint64_t hash(const std::vector<Node>& nodes, const Region& result,
                   const std::function<std::vector<std::byte>(const Region&)>& contents) {
  Hasher hasher(contents);
  for (const Node& node : nodes) hasher.visit(node);
  return hasher.of(result);
}

}  // namespace acerlab::graph
