#include "engine/acer.h"

#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/views.h"

namespace acerlab {
namespace {

using kernels::Cell;
using kernels::kAcerChannels;

/// Returns an uninitialised tensor shaped like `head`, or an empty handle if `head` is one.
Tensor like(const Tensor& head, int channels = 1) {
  if (!head) return {};
  return Tensor::aligned(head.device(), head.shape().with(kChannels, channels)).with_live(head.live());
}

template <class T = float>
Tensor column(const Tensor& rows) {
  return Tensor::empty<T>(rows.device(), {rows.learners(), rows.rows(), 1}).with_live(rows.live());
}

Check check_with_scalars(const char* op, const Tensor& scalars, const Tensor& rows) {
  const Check check(op, rows);
  return check.is<AcerScalars>("scalars", scalars, {rows.learners(), 1, 1});
}

Tensor launch_trust_scale(const Tensor& scalars, const Tensor& first, const Tensor& second, bool project) {
  const Check check = check_with_scalars("trust_scale", scalars, first);
  const Shape shape = first.shape().with(kChannels, kAcerChannels);
  check.is("the gradients", first, shape);
  if (second) check.is("the payload's gradients", second, shape.with(kCols, second.cols()));
  Tensor scales = column(first);
  launch(first.device(),
         kernels::TrustScale{scalars.in<AcerScalars>(), first.out(), second.out(), project, scales.out()});
  return scales;
}

}  // namespace

Assessed assess(const ActionSpace& space, const Heads& heads, const Turns& turns) {
  const Check check("assess", turns.mask);
  turns.check(check, space);
  heads.check(check, space, turns.rows(), true);
  Assessed result{like(heads.policy), like(heads.payload_policy), column<Assessment>(turns.turns)};
  launch(turns.mask.device(),
         kernels::AssessTurns{space.view(), heads.in(), turns.in(), result.pi_summary.out(),
                              result.pi_payload.out(), result.turns.out<Assessment>()});
  return result;
}

Tensor retrace(Trace trace, const Tensor& scalars, const Batch& batch, const RetraceInputs& inputs) {
  const Shape rows = batch.turns.shape().with(kCols, 1);
  const Check check = check_with_scalars("retrace", scalars, batch.turns);
  check.is<Turn>("turns", batch.turns, rows)
      .is<Segment>("segments", batch.segments, rows.with(kRows, batch.segments.rows()))
      .is("value", inputs.value, rows)
      .is("q_taken", inputs.q_taken, rows)
      .is("pi_taken", inputs.pi_taken, rows)
      .is("ratio", inputs.ratio, rows);
  if (batch.order) check.is<int>("order", batch.order, rows);
  Tensor targets = column(batch.turns);
  launch(targets.device(),
         kernels::RetraceTargets{trace, scalars.in<AcerScalars>(), batch.segments.in<Segment>(),
                                 batch.order.in<int>(), batch.turns.field(&Turn::reward).in(),
                                 batch.turns.field(&Turn::acted).in(), inputs.value.in(), inputs.q_taken.in(),
                                 inputs.pi_taken.in(), inputs.ratio.in(), targets.out()});
  label("retrace " + std::to_string(static_cast<int>(trace)),
        {inputs.value, inputs.q_taken, inputs.pi_taken, inputs.ratio, scalars.field(&AcerScalars::discount),
         scalars.field(&AcerScalars::trace_lambda), batch.segments, batch.turns.field(&Turn::reward),
         batch.turns.field(&Turn::acted)},
        {targets});
  const Tensor& bounds = batch.return_bounds;
  return bounds ? minimum(maximum(targets, slice(bounds, kCols, 0, 1)), slice(bounds, kCols, 1, 2)) : targets;
}

Heads acer_cotangents(const ActionSpace& space, const Tensor& scalars, const Turns& turns,
                      const CotangentInputs& inputs) {
  const auto& [heads, average, assessed, targets, key] = inputs;
  const Check check = check_with_scalars("acer_cotangents", scalars, turns.mask);
  turns.check(check, space);
  heads.check(check, space, turns.rows(), true);
  if (average.policy) average.check(check, space, turns.rows(), false);
  Heads{.policy = assessed.pi_summary, .payload_policy = assessed.pi_payload}.check(check, space,
                                                                                    turns.rows(), false);
  check.is<Assessment>("assessments", assessed.turns, turns.rows()).is("targets", targets, turns.rows());
  if (space.samples > 0)
    check.is<std::uint64_t>("seeds", key.seeds, scalars.shape())
        .is<int>("batch_number", key.batch_number, scalars.shape());

  const int channels = average.policy ? kAcerChannels : 1;
  Heads result{like(heads.policy, channels), column<Cell>(heads.q), like(heads.payload_policy, channels)};
  kernels::AcerCotangents op{space.view(),
                             scalars.in<AcerScalars>(),
                             heads.in(),
                             average.in(),
                             turns.in(),
                             assessed.pi_summary.in(),
                             assessed.pi_payload.in(),
                             assessed.turns.in<Assessment>(),
                             targets.in(),
                             {.policy = result.policy.out(), .payload_policy = result.payload_policy.out()},
                             result.q.out<Cell>()};
  if (space.master && space.head == PayloadHead::kJoint) {
    result.payload_q = column<Cell>(heads.payload_q);
    op.payload_q_cells = result.payload_q.out<Cell>();
  } else {
    result.payload_q = like(heads.payload_q);
    op.cotangents.payload_q = result.payload_q.out();
  }
  op.seeds = key.seeds.in<std::uint64_t>();
  op.batch_number = key.batch_number.in<int>();
  launch(targets.device(), op);
  return result;
}

Tensor trust_scale(const Tensor& scalars, const Tensor& gradient) {
  return launch_trust_scale(scalars, gradient, {}, false);
}

Tensor project_logits(const Tensor& scalars, const Heads& cotangents) {
  return launch_trust_scale(scalars, cotangents.policy, cotangents.payload_policy, true);
}

}  // namespace acerlab
