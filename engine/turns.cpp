#include "engine/turns.h"

#include <fmt/core.h>

namespace acerlab {

using kernels::Cell;

void Heads::check(const Check& check, const ActionSpace& space, const Shape& rows, bool with_q) const {
  check.is("the policy head", policy, rows.with(kCols, space.summaries()));
  if (with_q) check.is("the Q head", q, policy.shape());
  if (!space.master) return;
  check.is("the payload policy head", payload_policy, rows.with(kCols, space.head_width()));
  if (with_q) check.is("the payload Q head", payload_q, payload_policy.shape());
}

Turns Turns::with_live(const Tensor& counts) const {
  const auto live = [&](const Tensor& tensor) { return tensor ? tensor.with_live(counts) : tensor; };
  return {{live(observation.cells), live(observation.counts), observation.cols},
          live(mask),
          live(turns),
          live(mu_summary),
          live(mu_payload)};
}

void Turns::check(const Check& check, const ActionSpace& space) const {
  const bool sampled = space.samples > 0 && space.head == PayloadHead::kSlots;
  if (const int most = sampled ? kernels::kMaxPayloadSlots : kernels::kMaxExactSlots; space.slots > most)
    check.fail(fmt::format("there are {} payload slots, and at most {}", space.slots, most));
  if (const int most = sampled ? kernels::kPayloadSamples : 0; space.samples > most)
    check.fail(fmt::format("there are {} samples of payloads, and at most {}", space.samples, most));
  check.is("has_payload", space.has_payload, {space.summaries()})
      .is("mask", mask, rows().with(kCols, space.summaries()))
      .is<Turn>("turns", turns, rows());
  if (mu_summary) check.is("mu_summary", mu_summary, mask.shape());
  if (mu_payload) check.is("mu_payload", mu_payload, rows().with(kCols, space.mu_width()));
}

kernels::TurnViews<const float> Turns::in() const {
  return {observation.cells.in<Cell>(),
          observation.counts.in<int>(),
          mask.in(),
          turns.in<Turn>(),
          mu_summary.in(),
          mu_payload.in()};
}

kernels::TurnViews<float> Turns::out() const {
  return {observation.cells.out<Cell>(),
          observation.counts.out<int>(),
          mask.out(),
          turns.out<Turn>(),
          mu_summary.out(),
          mu_payload.out()};
}

}  // namespace acerlab
