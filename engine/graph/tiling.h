// Instructions fuse by running on a few rows at a time. A row is one index of a node's outermost axis, or of
// its ragged one, so it is usually one example of a batch. It may hold any number of axes and channels.
#pragma once

#include <cstdint>
#include <optional>

#include "engine/graph/node.h"

namespace acerlab::graph {

struct Tiling {
  static Tiling of(const Node& instruction);
  /// Returns whether the two have the same tiles, whichever axes they cut.
  bool matches(const Tiling& other) const { return learners == other.learners && rows == other.rows; }

  Shape space;  ///< the instruction runs once for each index of this shape
  Axis axis;
  int learners, rows;
};

/// Says how a region lies in its buffer, when the buffer is seen as [channels, learners, rows, width] words.
struct RowLayout {
  /// Returns nothing unless row i of the instruction touches only row i of the operand's buffer, for each i.
  static std::optional<RowLayout> of(const Node& instruction, const Operand& operand);

  /// A tile pads wide rows to whole cache lines. Narrow ones stay packed, so that they can share a vector.
  std::int64_t width_in_tile() const { return width < 64 ? width : (width + 15) / 16 * 16; }

  std::int64_t width;
  std::int64_t first_channel, channel_step, offset_in_row;
};

}  // namespace acerlab::graph
