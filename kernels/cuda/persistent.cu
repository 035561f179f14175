// Plans the shared memory and launch length of a PersistentTraining; kernels/persistent.h explains the terms.
#include "kernels/persistent.h"

#include <utility>

#include "kernels/cuda/launch.cuh"
#include "kernels/diagnostics.h"

namespace acerlab::kernels {
namespace {

using Layout = PersistentTraining::Layout;

template <class T>
constexpr int kFloatsIn = sizeof(T) / sizeof(float);

Layout::OfTurn turn_layout(const Rollout& agent) {
  Layout::OfTurn at{.size = agent.memory.layout.header() * kFloatsIn<Word>};
  const auto take = [&at](int floats) { return std::exchange(at.size, at.size + floats); };
  at.q_cell = take(kFloatsIn<Cell>);
  for (int* const row : {&at.policy, &at.q, &at.pi_summary, &at.d_policy})
    *row = take(agent.space.summaries());
  for (int* const row : {&at.payload_policy, &at.payload_q, &at.pi_payload, &at.d_payload_policy,
                         &at.d_payload_q, &at.samples})
    *row = take(agent.space.slots);
  // Pad so that the two turns that share a warp start 16 shared-memory banks apart.
  at.size = round_up(at.size + 16, 32) - 16;
  return at;
}

Layout block_layout(const PersistentTraining& op, const cuda::TilePlan& tile) {
  const Rollout& agent = op.agent;
  Layout at{.of_turn = turn_layout(agent), .size = agent.shared.size()};
  const auto take = [&at](int floats) { return std::exchange(at.size, at.size + round_up(floats, 4)); };
  at.gradient = take(agent.shared.size());
  at.fixed = take(kFloatsIn<PersistentTraining::Fixed>);
  at.activations = take(tile.size);
  at.episode = take(agent.layout().size);
  at.has_payload = take(agent.space.summaries());
  at.diagnostics = take(AddDiagnostics::kShares * kDiagnosticSums);
  at.draws = take(op.batch_episodes * kFloatsIn<Draw>);
  at.segments = take(op.batch_episodes * kFloatsIn<Segment>);
  at.chosen = take(op.batch_episodes);
  at.window_turns = tile.rows + agent.memory.slot_rows();
  at.window = take(at.window_turns * kFloatsIn<PersistentTraining::Assessed>);
  at.window_order = take(2 * at.window_turns);
  at.turns = take(tile.rows * at.of_turn.size);
  return at;
}

/// Limits a launch by estimated work, not time, so that profiles are repeatable. The constants are calibrated
/// on the preset `general` (docs/glossary.md), which gets 64 steps.
int most_steps(const PersistentTraining& op, int waves) {
  constexpr double kPlayOverUpdate = 16;  // the cost of playing an episode, relative to training on one
  constexpr double kPerLaunch = 3072;     // the budget, in episodes trained on
  constexpr double kTypicalMultiplyAdds = 4096, kTypicalRows = 26;  // per turn and per episode in `general`
  const double size = std::max(op.agent.multiply_adds() / kTypicalMultiplyAdds, 1.0) *
                      op.agent.memory.slot_rows() / kTypicalRows;
  const double step =
      size * (kPlayOverUpdate * op.episodes_per_step + 1.0 * op.updates_per_step * op.batch_episodes);
  return static_cast<int>(kPerLaunch / (step * waves));
}

}  // namespace

// The tile size decides the order of summation. It depends on the GPU but not on the number of learners, so
// that a seed gives the same bits however many others train beside it.
std::optional<PersistentTraining::Plan> PersistentTraining::plan(Stream stream) const {
  constexpr int kLeastRows = 6;
  const cuda::Limits card = cuda::limits(stream);
  const int on_card = learners() + others;
  const auto fits = [&](int floats, int blocks) {
    return sizeof(float) * floats + Rollout::kWorldBytes <= card.shared_bytes(blocks);
  };
  // While one block of a multiprocessor waits for its environment, a second can update.
  for (const int blocks : {2, 1}) {
    for (int rows = kThreads / kLanes; rows >= kLeastRows; --rows) {
      const cuda::TilePlan tile(agent.shared, rows, true);
      Layout layout = block_layout(*this, tile);
      if (!fits(layout.size, blocks)) continue;
      // Adam reads its moments only once per update, so a larger tile takes priority and leaves them in L2.
      const int with_moments = layout.size + 2 * agent.shared.size();
      if (fits(with_moments, on_card <= card.multiprocessors ? 1 : blocks))
        layout.moments = std::exchange(layout.size, with_moments);
      const int steps = most_steps(*this, ceil_div(on_card, blocks * card.multiprocessors));
      return steps > 0 ? std::optional(Plan{tile, layout, steps}) : std::nullopt;
    }
  }
  return {};
}

}  // namespace acerlab::kernels
