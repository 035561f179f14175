#include "rl/replay.h"

#include <fmt/core.h>

#include <limits>

#include "engine/error.h"
#include "engine/phase.h"
#include "engine/recording.h"
#include "kernels/rollout.h"

namespace acerlab::rl {

using kernels::Draw;
using kernels::Stored;

namespace {

/// On a GPU the draws of one batch settle in shared memory.
constexpr int kMaxBatchEpisodes = 12'288;

int checked_capacity(const Settings& settings, int slot_rows) {
  if (settings.batch_episodes > kMaxBatchEpisodes)
    throw InputError("a batch holds at most {} episodes, not {}", kMaxBatchEpisodes, settings.batch_episodes);
  if (settings.replay_episodes < settings.episodes_per_step)
    throw InputError("replay holds {} episodes, fewer than the {} of one step; make it larger",
                     settings.replay_episodes, settings.episodes_per_step);
  if (const int most = std::numeric_limits<int>::max() / slot_rows; settings.replay_episodes > most)
    throw InputError("replay holds at most {} episodes, not {}", most, settings.replay_episodes);
  return settings.replay_episodes;
}

}  // namespace

Replay::Replay(const Spaces& spaces, ActionSpace space, const Settings& settings, Tensor seeds)
    : space_(std::move(space)),
      inputs_(static_cast<int>(spaces.cells.size())),
      max_cells_(spaces.max_cells),
      slot_rows_(spaces.training_turns() + 1),
      batch_episodes_(std::min(settings.batch_episodes, settings.replay_episodes)),
      full_mu_(settings.acting == Acting::kSampled),
      seeds_(std::move(seeds)),
      committed_(Tensor::filled(seeds_.device(), seeds_.shape(), 0)),
      batches_(Tensor::filled(seeds_.device(), seeds_.shape(), 0)),
      slots_(Tensor::empty<Stored>(seeds_.device(),
                                   seeds_.shape().with(kRows, checked_capacity(settings, slot_rows_)))),
      memory_(allocate(slots_.rows())) {}

Turns Replay::allocate(int episodes) const {
  const Device device = seeds_.device();
  const Shape rows{seeds_.learners(), episodes * slot_rows_, 1};
  const auto floats = [&](bool wanted, int cols) {
    return wanted ? Tensor::empty(device, rows.with(kCols, cols)) : Tensor();
  };
  return {{Tensor::empty<kernels::Cell>(device, rows.with(kCols, max_cells_)),
           Tensor::empty<int>(device, rows), inputs_},
          Tensor::aligned(device, rows.with(kCols, space_.summaries())),
          Tensor::empty<Turn>(device, rows),
          floats(full_mu_, space_.summaries()),
          floats(full_mu_ && space_.master, space_.mu_width())};
}

void Replay::store(const Transition& transition) const {
  const auto& [turn, scores, played, next] = transition;
  const Check check("replay", seeds_);
  const Shape rows{seeds_.learners(), played.mask.rows(), 1};
  played.check(check, space_);
  check.is<Outcome>("the outcome", next.outcome, rows)
      .is("the next mask", next.mask, rows.with(kCols, space_.summaries()));
  for (const SparseRows& observation : {played.observation, next.observation}) {
    check.is("an observation", observation, rows.with(kCols, inputs_));
    if (observation.cells.cols() > max_cells_)
      check.fail(
          fmt::format("an observation has room for {} cells, not {}", observation.cells.cols(), max_cells_));
  }
  if (turn >= slot_rows_ - 1)
    check.fail(fmt::format("turn {} is past the horizon of {}", turn + 1, slot_rows_ - 1));
  launch(seeds_.device(),
         kernels::StoreTurn{space_.view(), committed_.in<int>(), turn, scores.in<kernels::Score>(),
                            played.in(), next.outcome.in<Outcome>(), Turns{next.observation, next.mask}.in(),
                            memory_.out(), slots_.out<Stored>()});
}

void Replay::lend_to(kernels::Rollout& rollout) const {
  const Check check("replay", seeds_);
  if (rollout.horizon >= slot_rows_)
    check.fail(fmt::format("turn {} is past the horizon of {}", rollout.horizon, slot_rows_ - 1));
  rollout.memory = memory_.out();
  rollout.slots = slots_.out<Stored>();
}

Replay Replay::copied_to(Device device, bool episodes) const {
  Replay copy = *this;
  auto& [observation, mask, turns, mu_summary, mu_payload] = copy.memory_;
  for (Tensor* tensor : {&copy.space_.has_payload, &copy.seeds_, &copy.committed_, &copy.batches_})
    *tensor = tensor->copied_to(device);
  for (Tensor* tensor :
       {&copy.slots_, &observation.cells, &observation.counts, &mask, &turns, &mu_summary, &mu_payload})
    *tensor = episodes ? tensor->copied_to(device) : Tensor();
  return copy;
}

void Replay::commit(int episodes) const {
  launch(seeds_.device(), kernels::Advance{committed_.out<int>(), episodes});
}

Batch Replay::sample() const {
  const Phase phase("sample");
  const Device device = seeds_.device();
  const auto counts = [&] { return Tensor::empty<int>(device, seeds_.shape()); };
  const Tensor drawn = counts();
  const Tensor rows = counts();
  const Shape episodes = seeds_.shape().with(kRows, batch_episodes_);
  const Tensor draws = Tensor::empty<Draw>(device, episodes);
  Batch batch{allocate(batch_episodes_).with_live(rows),
              counts(),
              Tensor::empty<Segment>(device, episodes).with_live(drawn),
              Tensor::empty<int>(device, episodes.with(kRows, batch_episodes_ * slot_rows_)).with_live(rows),
              {seeds_, batches_}};

  launch(device, kernels::DrawEpisodes{seeds_.in<std::uint64_t>(), committed_.in<int>(), batches_.out<int>(),
                                       slots_.in<Stored>(), draws.out<Draw>(), batch.segments.out<Segment>(),
                                       drawn.out<int>(), rows.out<int>(), batch.payload_rows.out<int>()});
  launch(device,
         kernels::GatherTurns{memory_.in(), slot_rows_, draws.in<Draw>(), batch.segments.in<Segment>(),
                              batch.payload_rows.in<int>(), batch.out(), batch.order.out<int>()});
  return batch;
}

}  // namespace acerlab::rl
