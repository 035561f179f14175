#include "engine/in_place.h"

#include <fmt/core.h>

#include <climits>
#include <cmath>

#include "engine/autodiff.h"
#include "engine/layout.h"
#include "engine/recording.h"

namespace acerlab {
namespace {

/// Returns whether x's new values can go to new memory, because nothing else refers to the old memory.
bool can_move(const Tensor& x) {
  const Recording* const recording = Recording::current();
  return !is_variable(x) && !x.storage().is_shared &&
         x.storage().recording == (recording != nullptr ? recording->last_replay() : nullptr);
}

}  // namespace

void assign(const Tensor& to, const Operand& from) {
  const Tensor& values = from.tensor;
  Dependences paths = dependences_of(values);
  std::erase_if(paths, [](const Dependence& path) { return path.cut == Cut::kGradient; });

  const bool to_integers = to.holds_integers();
  if (from.is_number && !to_integers) {
    fill(to, static_cast<float>(from.number));
  } else if (from.is_number) {
    if (!from.is_whole || std::abs(from.number) > INT_MAX)
      Check("assign", to).fail(fmt::format("the destination holds i32, and {} is not one", from.number));
    copy_into(to, Tensor::filled(to.device(), {1}, static_cast<int>(from.number)));
  } else if (!to_integers && values.holds_integers()) {
    return assign(to, to_float(values));
  } else if (values.live() && !are_the_same_counts(values.live(), to.live())) {
    Check("assign", to).fail("the values have rows that vary in number, and the destination does not");
  } else {
    copy_into(to, may_overlap(to.region(), values.region()) ? copy(stop_gradient(values)) : values);
  }
  Storage& storage = to.storage();
  if (to.is_contiguous() && to.shape().elements() * to.type().size == storage.buffer->bytes)
    storage.assigned.clear();
  merge(storage.assigned, cut_off(paths, Cut::kAssigned, next_moment()));
}

Tensor update(const Tensor& x, Tensor (*op)(const Operand&, const Operand&), const Operand& operand) {
  const auto of_its_type = [&](Tensor result) {
    if (result.type() != x.type())
      Check("update", x)
          .fail("the result holds f32, so it cannot be written in place to i32; make a new tensor of it");
    return result;
  };
  if (can_move(x)) return of_its_type(op(x, operand));
  // The op's derivative may need the values that are about to be overwritten.
  const bool is_constant =
      is_variable(x) || (dependences_of(x).empty() && dependences_of(operand.tensor).empty());
  const auto saved = [&](const Tensor& input) {
    return !is_constant && input.shares_storage(x) ? copy(input) : input;
  };
  const Tensor result = of_its_type(op(saved(x), operand.is_number ? operand : saved(operand.tensor)));
  if (result.shape() != x.shape())
    Check("update", x)
        .fail(fmt::format("a result of shape {} cannot be written in place to {}; make a new tensor of it",
                          result.shape().text(), x.shape().text()));
  assign(x, result);
  if (is_constant) return x;
  return attach_general("update", x.with_origin({}), {result},
                        [](const Pullback& pull, int) { return pull.cotangent(); });
}

}  // namespace acerlab
