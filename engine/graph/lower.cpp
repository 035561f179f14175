#include "engine/graph/lower.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

#include "engine/error.h"
#include "engine/graph/print.h"
#include "engine/graph/tiling.h"
#include "engine/graph/work.h"
#include "engine/memory.h"
#include "engine/run_op.h"
#include "kernels/copy.h"
#include "kernels/matmul.h"

namespace acerlab::graph {
namespace {

using kernels::BatchedProduct;
using kernels::Instruction;

/// Returns the operand with the strides of `axes`, which are the axes that the instruction loops over.
Instruction::Operand lower_operand(const Launch& launch, const Node& node, const Operand& operand,
                                   std::span<const Axis> axes) {
  const bool is_wide = operand.type.size > sizeof(float);
  const auto stride = [&](Axis axis) { return operand.stride(axis) * (is_wide ? 2 : 1); };
  const std::optional<Axis> depth = node.depth_of(operand);
  Instruction::Operand lowered{.is_wide = is_wide,
                               .constant = operand.constant,
                               .channel_stride = stride(kChannels),
                               .learner_stride = stride(kLearners)};
  if (depth) lowered.depth_stride = stride(*depth);
  for (std::size_t i = 0; i < axes.size(); ++i) lowered.strides[i] = axes[i] == depth ? 0 : stride(axes[i]);

  if (const auto tile = launch.scratch.find(operand.buffer.get()); tile != launch.scratch.end()) {
    const RowLayout layout = RowLayout::of(node, operand).value();
    const std::int64_t channel = layout.width_in_tile() * launch.tile_rows;
    lowered.is_scratch = true;
    lowered.offset = tile->second + layout.first_channel * channel + layout.offset_in_row;
    lowered.channel_stride = layout.channel_step * channel;
    lowered.learner_stride = 0;
    lowered.strides[0] = layout.width_in_tile();
    return lowered;
  }
  if (operand) lowered.data = reinterpret_cast<float*>(operand.address());
  lowered.row_stride = lowered.strides[0];
  return lowered;
}

/// Merges neighbouring axes along which every operand steps evenly, so that narrow rows fill the vectors.
void merge_axes(Instruction& op) {
  int last = 0;
  for (int axis = 1; axis < op.rank; ++axis) {
    // A product's columns stay an axis of their own, even if both its factors are broadcast.
    const bool is_columns = op.function == Function::kProduct && axis + 1 == op.rank;
    const bool is_seamless =
        !is_columns && std::ranges::all_of(op.operands, [&](const Instruction::Operand& operand) {
          return operand.strides[last] == operand.strides[axis] * op.sizes[axis];
        });
    const int size = op.sizes[axis] * (is_seamless ? op.sizes[last] : 1);
    if (!is_seamless) ++last;
    op.sizes[last] = size;
    for (Instruction::Operand& operand : op.operands) operand.strides[last] = operand.strides[axis];
  }
  op.rank = last + 1;
}

Instruction lower_instruction(const Launch& launch, const Node& node) {
  const auto [space, tiled, learners, rows] = Tiling::of(node);
  // A GPU finds an entry's place within one learner's channel in 32 bits.
  bool fits = space.elements() / learners / space[kChannels] <= INT_MAX;
  Node::for_each_access(node, [&](Region region, bool /*is_written*/) {
    region.shape = region.shape.with(kChannels, 1).with(kLearners, 1);
    fits &= (region.extent().end - region.extent().begin) / std::int64_t{sizeof(float)} <= INT_MAX;
  });
  if (!fits)
    throw TensorError(fmt::format("{}: for the shape {} it spans over 2^31 entries of each learner",
                                  name_of(node), space.text()));
  const Function function = node.function;
  const Operand &a = node.inputs.front(), &out = node.outputs.front();
  Instruction op{.function = function,
                 .on_integers = a.type == DType::of<int>() && function != Function::kIdentity,
                 .channels = space[kChannels],
                 .learners = learners,
                 .rows = rows,
                 .sizes = {1},
                 .argument = function == Function::kGather    ? a.shape[node.axis]
                             : function == Function::kScatter ? out.shape[node.axis]
                                                              : node.stream,
                 .live = node.live_counts(),
                 .is_depth_ragged = node.is_depth_ragged()};
  for (const Operand& input : node.inputs) {
    if (const std::optional<Axis> depth = node.depth_of(input); depth && function != Function::kGather)
      op.depth = std::max(op.depth, input.shape[*depth]);
  }

  std::array<Axis, Instruction::kAxes> axes{tiled};
  for (const Axis axis : kInnerAxes) {
    if (axis == tiled || space[axis] == 1) continue;
    axes[op.rank] = axis;
    op.sizes[op.rank++] = space[axis];
  }
  const auto lowered = [&](const Operand& operand) {
    return lower_operand(launch, node, operand, std::span(axes).first(op.rank));
  };
  op.operands[0] = lowered(out);
  std::ranges::transform(node.inputs, op.operands.begin() + 1, lowered);
  if (node.outputs.size() > 1) op.operands.back() = lowered(node.outputs.back());
  merge_axes(op);
  for (int axis = 1; axis < op.rank; ++axis) op.by_size[axis] = kernels::Divisor(op.sizes[axis]);
  return op;
}

BatchedProduct::Operand lower_factor(const Region& x) {
  if (!x) return {};
  BatchedProduct::Operand lowered{
      {reinterpret_cast<float*>(x.address()), x.stride(kRows), x.shape[kCols] == 1 ? 1 : x.strides[kCols]}};
  for (int axis = 0; axis < BatchedProduct::kBatchAxes; ++axis) lowered.strides[axis] = x.stride(kAxes[axis]);
  return lowered;
}

/// Merges batch axes into the depth where the result is summed over them, and into the rows where the second
/// factor is the same along them. Both make one large product of many small ones.
void merge_batches(BatchedProduct& op, const Shape& second_factor) {
  for (int axis = BatchedProduct::kBatchAxes - 1; axis > kLearners; --axis) {
    const int size = std::max(op.batches[axis], second_factor[kAxes[axis]]);
    if (size == 1) continue;
    const bool is_summed = op.batches[axis] == 1;
    int& merged = is_summed ? op.depth : op.rows;
    if (is_summed && op.depth == 1) {
      op.a.first.col_stride = op.a.strides[axis];
      op.b.first.row_stride = op.b.strides[axis];
    }
    if (!is_summed) {
      const std::array along_rows{&op.a, &op.addend, &op.out};
      const auto is_seamless = [&](const auto* x) {
        return op.rows == 1 || x->strides[axis] == x->first.row_stride * op.rows;
      };
      if (op.cells || op.ragged == BatchedProduct::kRowAxis || op.b.strides[axis] != 0 ||
          !std::ranges::all_of(along_rows, is_seamless))
        return;
      for (auto* const x : along_rows) x->first.row_stride = x->strides[axis] / op.rows;
    }
    if (op.ragged == axis) {
      op.ragged = is_summed ? BatchedProduct::kDepthAxis : BatchedProduct::kRowAxis;
      op.entries_per_count = merged;
    }
    merged *= size;
    op.batches[axis] = 1;
  }
}

BatchedProduct lower_product(const Node& node) {
  static_assert(BatchedProduct::kRowAxis == kRows && BatchedProduct::kDepthAxis == kCols);
  const Operand &a = node.inputs[0], &b = node.inputs[1], &out = node.outputs.front();
  BatchedProduct op{.rows = out.shape[kRows],
                    .cols = out.shape[kCols],
                    .depth = b.shape[kRows],
                    .b = lower_factor(b),
                    .addend = lower_factor(node.inputs[2]),
                    .out = lower_factor(out),
                    .relu = node.relu,
                    .live = node.live_counts(),
                    .ragged = node.live ? node.ragged : -1};
  for (int axis = 0; axis < BatchedProduct::kBatchAxes; ++axis) op.batches[axis] = out.shape[kAxes[axis]];
  if (!node.is_sparse) {
    op.a = lower_factor(a);
  } else {
    op.cells = a.view<const kernels::Cell>();
    op.counts = node.inputs.back().view<const int>();
    if (node.outputs.size() > 1) op.transposed_cells = node.outputs.back().view<kernels::Cell>();
  }
  merge_batches(op, b.shape);
  return op;
}

/// An op that reports the work of its nodes to the profiler.
template <class Op>
struct Metered : Op {
  kernels::Work work(const WorkMeter& meter) const { return work_of(*launch, meter); }

  const Launch* launch;
};

/// Returns a function that runs `op` on `items`, and owns them. `list` is the member of `op` that takes them.
template <class Op, class Item>
std::function<void()> runner(const Launch& launch, Device device, std::string title, Op op,
                             std::span<const Item> Op::*list, std::vector<Item> items) {
  const auto owned = std::make_shared<const std::vector<Item>>(std::move(items));
  op.*list = *owned;
  Memory copy;
  if (device.is_cuda() && owned->size() > 1) {
    copy = allocate(device, owned->size() * sizeof(Item));
    kernels::cuda::upload(device.stream(), copy.get(), owned->data(), owned->size() * sizeof(Item));
    op.on_device = reinterpret_cast<const Item*>(copy.get());
  }
  return [device, metered = Metered<Op>{op, &launch}, title = std::move(title), owned, copy] {
    run_op(device, metered, title.c_str());
  };
}

}  // namespace

std::function<void()> lower(const Launch& launch, Device device, std::string title, float* scratch) {
  const Node& first = launch.first();
  if (first.kind == Kind::kKernel)
    return [kernel = first.kernel, title = std::move(title)] { kernel(title.c_str()); };
  if (first.kind == Kind::kToDense) {
    const kernels::ToDense op{first.inputs[0].view<const kernels::Cell>(first.live_counts()),
                              first.inputs[1].view<const int>(),
                              first.outputs.front().view<float>(first.live_counts())};
    return [device, op, title = std::move(title)] { run_op(device, op, title.c_str()); };
  }
  if (first.kind == Kind::kProduct) {
    std::vector<BatchedProduct> products;
    for (const Node& node : launch.nodes) products.push_back(lower_product(node));
    return runner(launch, device, std::move(title), kernels::Matmul{.uses_blas = first.uses_blas},
                  &kernels::Matmul::products, std::move(products));
  }
  std::vector<Instruction> instructions;
  for (const Node& node : launch.nodes) instructions.push_back(lower_instruction(launch, node));
  const kernels::Program program{
      .tile_rows = launch.tile_rows, .scratch_floats = launch.scratch_floats, .scratch = scratch};
  return runner(launch, device, std::move(title), program, &kernels::Program::instructions,
                std::move(instructions));
}

}  // namespace acerlab::graph
