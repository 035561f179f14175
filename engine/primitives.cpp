#include "engine/primitives.h"

#include <bit>

#include "engine/recording.h"

namespace acerlab {

void run_primitive(const Primitive& primitive, const std::vector<Operand>& inputs, const Tensor& out,
                   const Tensor& live, const Tensor& workspace) {
  graph::Node node{.outputs = {operand_of(out)},
                   .live = operand_of(live),
                   .ragged = live.counted_axis(),
                   .function = primitive.function,
                   .axis = primitive.axis,
                   .stream = primitive.stream};
  if (workspace) node.outputs.push_back(operand_of(workspace));
  for (const Operand& input : inputs) {
    graph::Operand& operand = node.inputs.emplace_back(operand_of(input.tensor));
    if (!input.is_number) continue;
    operand.type = input.is_whole ? DType::of<int>() : DType::of<float>();
    operand.constant = input.is_whole ? std::bit_cast<float>(static_cast<int>(input.number))
                                      : static_cast<float>(input.number);
  }
  if (primitive.function >= Function::kPosition) {
    // This operand has no memory. Its offsets number each learner's entries.
    const Shape entries = out.shape().with(kChannels, 1).with(kLearners, 1);
    node.inputs.push_back({{.shape = entries, .strides = entries.packed_strides()}});
  }
  launch(out.device(), std::move(node));
}

}  // namespace acerlab
