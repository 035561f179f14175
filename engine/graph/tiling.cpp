#include "engine/graph/tiling.h"

#include <algorithm>

namespace acerlab::graph {

Tiling Tiling::of(const Node& instruction) {
  Shape space = instruction.outputs.front().shape;
  if (instruction.function == Function::kScan || instruction.function == Function::kScatter)
    space = space.with(instruction.axis, 1);
  const auto* const outermost =
      std::find_if(kInnerAxes.begin(), &kInnerAxes.back(), [&](Axis axis) { return space[axis] > 1; });
  const Axis axis = instruction.live && !instruction.is_depth_ragged() ? instruction.ragged : *outermost;
  return {space, axis, space[kLearners], space[axis]};
}

std::optional<RowLayout> RowLayout::of(const Node& instruction, const Operand& operand) {
  constexpr std::int64_t kWord = sizeof(float);
  const auto [space, tiled, learners, rows] = Tiling::of(instruction);
  if (&operand == &instruction.live || (instruction.depth_of(operand) == tiled && rows > 1)) return {};

  const Buffer& buffer = *operand.buffer;
  const std::int64_t channel = static_cast<std::int64_t>(buffer.bytes) / kWord / buffer.shape[kChannels];
  const std::int64_t width = channel / learners / rows,
                     words = static_cast<std::int64_t>(operand.type.size) / kWord;
  const auto steps_by = [&](Axis axis, int size, std::int64_t stride) {
    return size == 1 || operand.stride(axis) * words == stride;
  };
  if (buffer.shape[kLearners] != learners || width * learners * rows != channel ||
      !steps_by(kLearners, learners, rows * width) || !steps_by(tiled, rows, width) ||
      operand.stride(kChannels) * words % channel != 0)
    return {};

  Region row = operand;
  row.shape = row.shape.with(kChannels, 1).with(kLearners, 1);
  if (rows > 1) row.shape = row.shape.with(tiled, 1);
  row.offset %= channel * kWord;
  if (row.extent().begin < 0 || row.extent().end > width * kWord) return {};
  return RowLayout{width, operand.offset / kWord / channel, operand.stride(kChannels) * words / channel,
                   row.offset / kWord};
}

}  // namespace acerlab::graph
