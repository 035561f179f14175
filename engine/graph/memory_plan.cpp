// Implements `plan_memory` of passes.h.
#include <algorithm>
#include <map>

#include "engine/graph/passes.h"
#include "engine/graph/tiling.h"

namespace acerlab::graph {
namespace {

/// A buffer that is needed from one step to another, both included.
struct Lifetime {
  Buffer* buffer;
  std::size_t first, last;
  std::int64_t size = 0, offset = 0;
  const Buffer* replaces = nullptr;  ///< optional: a buffer that its first step may overwrite as it reads it
};

/// Collects lifetimes in the order of their first steps.
struct Lifetimes {
  void note(const Region& region, std::size_t step) {
    const auto [entry, is_new] = indices.try_emplace(region.buffer.get(), all.size());
    if (is_new) all.push_back({region.buffer.get(), step, step});
    all[entry->second].last = step;
  }
  const Lifetime& of(const Region& region) const { return all[indices.at(region.buffer.get())]; }

  std::vector<Lifetime> all;
  std::map<const Buffer*, std::size_t> indices;
};

/// Gives each lifetime the lowest offset that is free when it begins, which is also the likeliest to be in
/// the cache. Returns the size that they need together.
std::int64_t pack(std::vector<Lifetime>& lifetimes) {
  std::map<std::int64_t, const Lifetime*> in_use;  // by offset
  std::int64_t total = 0;
  for (Lifetime& next : lifetimes) {
    std::erase_if(in_use, [&](const auto& entry) { return entry.second->last < next.first; });
    const auto replaced =
        std::ranges::find(in_use, next.replaces, [](const auto& entry) { return entry.second->buffer; });
    next.offset = replaced != in_use.end() ? replaced->first : 0;
    for (const auto& [offset, other] : in_use) {
      if (replaced != in_use.end() || offset >= next.offset + next.size) break;
      next.offset = offset + other->size;
    }
    in_use[next.offset] = &next;
    total = std::max(total, next.offset + next.size);
  }
  return total;
}

std::int64_t rounded_up(std::int64_t size, std::int64_t unit) { return (size + unit - 1) / unit * unit; }

/// Returns an input that an elementwise node reads for the last time, and entry for entry as it writes.
const Buffer* overwritable_input(const Node& node, std::size_t step, const Lifetimes& lifetimes) {
  const Region& out = node.outputs.front();
  const auto is_alike = [&](Region input) {
    const bool has_its_size = input.buffer->shape == out.buffer->shape;
    input.buffer = out.buffer;
    return has_its_size && input == out;
  };
  for (const Operand& input : node.inputs) {
    if (!is_elementwise_on_vectors(node.function) || !lifetimes.indices.contains(input.buffer.get()) ||
        lifetimes.of(input).last != step)
      continue;
    if (std::ranges::all_of(node.inputs, [&](const Operand& other) {
          return other.buffer != input.buffer || is_alike(other);
        }))
      return input.buffer.get();
  }
  return nullptr;
}

/// Returns the temporaries that only this launch touches, and only row by row. Their sizes are floats per
/// row.
std::vector<Lifetime> tile_temporaries(const Launch& launch, const Lifetimes& in_graph) {
  Lifetimes in_launch;
  std::map<const Buffer*, std::int64_t> sizes;
  for (std::size_t step = 0; step < launch.nodes.size(); ++step) {
    const Node& node = launch.nodes[step];
    Node::for_each_access(node, [&](const Operand& operand, bool /*is_written*/) {
      if (!is_temporary(operand) || in_graph.of(operand).first != in_graph.of(operand).last) return;
      in_launch.note(operand, step);
      const std::optional<RowLayout> layout = RowLayout::of(node, operand);
      const std::int64_t size = layout ? layout->width_in_tile() * operand.buffer->shape[kChannels] : 0;
      std::int64_t& known = sizes.try_emplace(operand.buffer.get(), size).first->second;
      known = std::min(known, size);
    });
  }
  for (Lifetime& lifetime : in_launch.all) {
    lifetime.size = sizes[lifetime.buffer];
    const Node& writer = launch.nodes[lifetime.first];
    if (writer.outputs.front().buffer.get() == lifetime.buffer)
      lifetime.replaces = overwritable_input(writer, lifetime.first, in_launch);
  }
  std::erase_if(in_launch.all, [](const Lifetime& lifetime) { return lifetime.size == 0; });
  return in_launch.all;
}

void plan_tiles(Launch& launch, std::vector<Lifetime> temporaries, Device device) {
  constexpr int kAlignment = 16;
  // These count floats. The budget is half of a CPU's nearest cache, and leaves room for several blocks on a
  // GPU's multiprocessor. The limit is shared memory that every GPU grants without being asked.
  constexpr std::int64_t kBudget = 6 << 10;
  const std::int64_t limit = device.is_cuda() ? 10 << 10 : 1 << 17;
  // The CPU would rather spill into its second cache than decode each instruction for only a few rows.
  const int fewest_rows = device.is_cuda() ? 1 : 16;
  std::int64_t per_row = pack(temporaries);
  for (; per_row > limit; per_row = pack(temporaries))
    temporaries.erase(std::ranges::max_element(temporaries, {}, &Lifetime::size));

  const Tiling tiling = Tiling::of(launch.first());
  for (const Node& node : launch.nodes)
    per_row = std::max(per_row, 2 * node.outputs.front().shape.elements() / tiling.learners / tiling.rows);
  std::int64_t fitting =
      std::max(kBudget / per_row, std::clamp<std::int64_t>(limit / per_row, 1, fewest_rows));
  // A few learners finish sooner in small tiles that spread over the whole GPU.
  constexpr std::int64_t kBlocksToFillGpu = 1024, kLeastTile = 512;
  if (device.is_cuda())
    fitting = std::min(fitting, 1 + std::max(kLeastTile / per_row,
                                             std::int64_t{tiling.learners} * tiling.rows / kBlocksToFillGpu));
  launch.tile_rows = static_cast<int>(std::min<std::int64_t>(
      fitting < kAlignment ? fitting : fitting / kAlignment * kAlignment, tiling.rows));

  for (Lifetime& lifetime : temporaries)
    lifetime.size = device.is_cuda() ? lifetime.size * launch.tile_rows
                                     : rounded_up(lifetime.size * launch.tile_rows, kAlignment);
  launch.scratch_floats = static_cast<int>(pack(temporaries));
  for (const Lifetime& lifetime : temporaries)
    launch.scratch[lifetime.buffer] = static_cast<int>(lifetime.offset);
}

}  // namespace

Workspace plan_memory(std::vector<Launch>& launches, Device device) {
  constexpr std::int64_t kAlignment = 256;
  Lifetimes lifetimes;
  for (std::size_t step = 0; step < launches.size(); ++step) {
    for (const Node& node : launches[step].nodes) {
      Node::for_each_access(node, [&](const Region& region, bool /*is_written*/) {
        if (is_temporary(region)) lifetimes.note(region, step);
      });
    }
  }
  std::int64_t scratch = 0;
  for (Launch& launch : launches) {
    if (launch.is_fused) plan_tiles(launch, tile_temporaries(launch, lifetimes), device);
    if (!device.is_cuda()) scratch = std::max<std::int64_t>(scratch, launch.scratch_floats * sizeof(float));
  }

  std::erase_if(lifetimes.all,
                [&](const Lifetime& one) { return launches[one.first].scratch.contains(one.buffer); });
  for (Lifetime& one : lifetimes.all)
    one.size = rounded_up(static_cast<std::int64_t>(one.buffer->bytes), kAlignment);
  const std::int64_t bytes = pack(lifetimes.all);
  const Memory memory = allocate(device, bytes + scratch);
  for (const Lifetime& one : lifetimes.all) one.buffer->address = memory.get() + one.offset;
  return {memory, reinterpret_cast<float*>(memory.get() + bytes)};
}

}  // namespace acerlab::graph
