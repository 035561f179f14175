#include "engine/in_place.h"

#include <fmt/core.h>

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

bool may_overlap(const Tensor& a, const Tensor& b) {
  const std::span first = a.bytes(), second = b.bytes();
  return std::less()(first.data(), second.data() + second.size()) &&
         std::less()(second.data(), first.data() + first.size());
}

}  // namespace

void assign(const Tensor& to, const Operand& from) {
  const Tensor& values = from.tensor;
  Dependences paths = dependences_of(values);
  std::erase_if(paths, [](const Dependence& path) { return path.cut == Cut::kGradient; });

  if (from.is_number) {
    fill(to, from.number);
  } else if (values.live() && !values.live().aliases(to.live())) {
    Check("assign", to).fail("the values have rows that vary in number, and the destination does not");
  } else {
    copy_into(to, may_overlap(to, values) ? copy(stop_gradient(values)) : values);
  }
  Storage& storage = to.storage();
  if (to.is_contiguous() && to.bytes().size() == storage.bytes.size()) storage.assigned.clear();
  merge(storage.assigned, cut_off(paths, Cut::kAssigned, next_moment()));
}

Tensor update(const Tensor& x, Tensor (*op)(const Operand&, const Operand&), const Operand& operand) {
  if (can_move(x)) return op(x, operand);
  // The op's derivative may need the values that are about to be overwritten.
  const bool is_constant =
      is_variable(x) || (dependences_of(x).empty() && dependences_of(operand.tensor).empty());
  const auto saved = [&](const Tensor& input) {
    return !is_constant && input.shares_storage(x) ? copy(input) : input;
  };
  const Tensor result = op(saved(x), operand.is_number ? operand : saved(operand.tensor));
  if (result.shape() != x.shape())
    Check("update", x)
        .fail(fmt::format("a result of shape {} cannot be written in place to {}; make a new tensor of it",
                          result.shape().text(), x.shape().text()));
  assign(x, result);
  if (is_constant) return x;
  return attach_unary(x.with_origin({}), result, [](const Tensor& cotangent) { return cotangent; });
}

}  // namespace acerlab
