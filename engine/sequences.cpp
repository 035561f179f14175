#include "engine/sequences.h"

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "kernels/gru.h"

namespace acerlab {
namespace {

using Way = kernels::MoveTurns::Way;

Tensor with_packed_columns(const Tensor& x) {
  return !x || x.cols() == 1 || x.strides()[kCols] == 1 ? x : copy(x);
}

/// Returns the layout of a value for each turn, with the channels and columns of x.
Layout rows_like(const Batch& batch, const Tensor& x) {
  return Layout::of(batch.turns).with(kChannels, x.channels()).with(kCols, x.cols());
}

Tensor for_each_turn(const char* op, const Batch& batch, const Tensor& x, const Layout& rows) {
  if (!x) return x;
  check_repeats(Check(op, batch.turns).holds("an operand", x), Layout::of(x), rows.shape);
  return with_packed_columns(repeat_to(x, rows.with(kChannels, 1)));
}

/// The table is [learners, turns · segments, columns] here.
Tensor move_turns(const Batch& batch, Way way, const Tensor& x) {
  const Layout rows = rows_like(batch, x);
  const Tensor from = with_packed_columns(x);
  const Tensor to = way == Way::kToRows ? rows.empty() : Tensor::empty(x.device(), rows.shape);
  launch(x.device(), kernels::MoveTurns{sequences_of(batch), way, from.in(), to.out()});
  return attach_general("move_turns", to, {x}, [batch, way](const Pullback& pull, int) {
    return move_turns(batch, way == Way::kToRows ? Way::kZeros : Way::kToRows, pull.cotangent());
  });
}

}  // namespace

Tensor carry(const Batch& batch, Time direction, const Tensor& a, const Tensor& b, const Tensor& start) {
  const Layout rows = rows_like(batch, b).with(kCols, std::max(a.cols(), b.cols()));
  const Tensor factors = for_each_turn("carry", batch, a, rows),
               terms = for_each_turn("carry", batch, b, rows);
  if (start)
    Check("carry", b)
        .is("the start", start, {rows.shape[kLearners], batch.segments.rows(), rows.shape[kCols]});
  const Tensor h = rows.empty();
  launch(h.device(), kernels::Carry{sequences_of(batch), direction == Time::kBackwards, factors.in(),
                                    terms.in(), start.in(), h.out()});

  // The gradient of b is the same recurrence in the other direction, and that of a follows from it.
  const auto derivative = [=](const Pullback& pull) {
    const Tensor by_b = carry(batch, direction == Time::kForwards ? Time::kBackwards : Time::kForwards,
                              factors, pull.cotangent());
    return std::vector{pull.wanted[0] ? by_b * h : Tensor(), by_b};
  };
  return attach({h}, {factors, terms}, derivative, "a recurrence").front();
}

Tensor gru(const Batch& batch, const Tensor& x, const Tensor& weight, const Tensor& bias,
           const Tensor& start) {
  const int learners = batch.turns.learners(), units = weight.rows();
  const Layout wide = Layout::of(batch.turns).with(kCols, 3 * units);
  const Check check("gru", x);
  check.is("the weight", weight, {learners, units, 3 * units}).is("the bias", bias, {learners, 1, 3 * units});
  if (start) check.is("the start", start, {learners, batch.segments.rows(), units});
  const Tensor inputs = for_each_turn("gru", batch, x, wide), after = wide.with(kCols, units).empty(),
               saved = wide.with(kCols, kernels::kGruValues * units).empty();
  launch(x.device(), kernels::GruForward{sequences_of(batch), inputs.in(), weight.in(), bias.in(), start.in(),
                                         after.out(), saved.out()});

  const auto derivative = [=, constant = stop_gradient(weight)](const Pullback& pull) {
    const Tensor cotangent = with_packed_columns(pull.cotangent()), transposed = copy(transpose(constant));
    const Layout each = wide.with(kChannels, cotangent.channels());
    const Tensor by_x = each.empty(), by_s = each.empty(), workspace = each.with(kCols, units).empty();
    launch(by_x.device(), kernels::GruBackward{sequences_of(batch), cotangent.in(), saved.in(),
                                               transposed.in(), by_x.out(), by_s.out(), workspace.out()});
    const Tensor before = slice(saved, kCols, kernels::kGruBefore * units, (kernels::kGruBefore + 1) * units);
    return std::vector{by_x, matmul(transpose(before), by_s), sum(by_s, kRows)};
  };
  return attach({after}, {inputs, weight, bias}, derivative, "a GRU").front();
}

Tensor by_turn(const Batch& batch, const Tensor& x) {
  const int segments = batch.segments.rows();
  return reshape(move_turns(batch, Way::kRepeat, for_each_turn("by_turn", batch, x, rows_like(batch, x))),
                 Shape::of({batch.turns.learners(), batch.turns.rows() / segments, segments, x.cols()}));
}

Tensor by_row(const Batch& batch, const Tensor& table) {
  return move_turns(batch, Way::kToRows, reshape(table, rows_like(batch, table).shape));
}

}  // namespace acerlab
