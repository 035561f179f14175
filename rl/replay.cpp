#include "rl/replay.h"

#include <fmt/core.h>

#include <limits>

#include "engine/error.h"
#include "engine/ops.h"
#include "engine/phase.h"
#include "engine/recording.h"
#include "engine/sequences.h"
#include "kernels/replay.h"
#include "rl/algorithm.h"

namespace acerlab::rl {

using kernels::Draw;
using kernels::Stored;
using kernels::Word;

namespace {

/// The GPU kernel that samples a batch keeps all its draws in shared memory.
constexpr int kMaxBatchEpisodes = 12'288;

/// If a learner's worst case needs no more than this, it is allocated up front.
constexpr std::int64_t kSmallBytes = 32 << 20;
constexpr std::int64_t kMostWords = std::numeric_limits<int>::max() / 2;  // per ring; see turn_memory.h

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

kernels::RecordLayout record_layout(const Spaces& spaces, const ActionSpace& space, Acting acting) {
  const bool keeps_mu = acting == Acting::kSampled;
  return {space.summaries(), keeps_mu ? space.summaries() : 0,
          keeps_mu && space.master ? space.mu_width() : 0, spaces.max_cells};
}

}  // namespace

Replay::Replay(const Spaces& spaces, ActionSpace space, const Settings& settings, Tensor seeds, Memory memory,
               int state_size)
    : space_(std::move(space)),
      layout_(record_layout(spaces, space_, settings.acting)),
      inputs_(static_cast<int>(spaces.cells.size())),
      batch_episodes_(std::min(settings.batch_episodes, settings.replay_episodes)),
      minibatches_(algorithm_named(settings.algorithm).has(Feature::kEpochs) ? settings.minibatches : 0),
      side_by_side_(settings.episodes_per_step),
      seeds_(std::move(seeds)),
      committed_(Tensor::filled(seeds_.device(), seeds_.shape(), 0)),
      steps_(Tensor::filled(seeds_.device(), seeds_.shape(), std::uint64_t{0})),
      batches_(Tensor::filled(seeds_.device(), seeds_.shape(), 0)) {
  const Device device = seeds_.device();
  const int slot_rows = spaces.training_turns() + 1;
  const Shape slots = seeds_.shape().with(kRows, checked_capacity(settings, slot_rows));
  const std::int64_t longest = std::int64_t{slot_rows} * (layout_.header() + layout_.max_cells);
  if (longest > kMostWords)
    throw InputError("an episode of {} turns with {} cells each is too large for replay; train by segments",
                     slot_rows - 1, layout_.max_cells);
  if (const double bytes = 1.0 * sizeof(Word) * static_cast<double>(longest) * slots[kRows];
      spaces.segment > 0 && bytes > static_cast<double>(device.memory()) / 2)
    throw InputError(
        "a replay of {} segments needs {:.1f} GB, which is over half of what {} has; give fewer as "
        "replay_segments",
        slots[kRows], bytes / 1e9, device.name());
  if (state_size > 0 && spaces.segment > 0)
    states_ = Tensor::filled(device, slots.with(kCols, state_size), 0.0F);
  offsets_ = Tensor::empty<int>(device, slots.with(kCols, slot_rows));

  // Segments of episodes are nearly all full length, so packing them into shared ring buffers saves nothing.
  const int rings = settings.episodes_per_step, in_ring = slots[kRows] / rings;
  const bool shares_rings = memory == Memory::kGrowing && spaces.segment == 0 && slots[kRows] % rings == 0 &&
                            longest * slots[kRows] > kSmallBytes / std::int64_t{sizeof(Word)} &&
                            in_ring >= 8 * kLeastSteps && longest * in_ring <= kMostWords;
  if (shares_rings) {
    slots_ = Tensor::filled(device, slots, Stored{});
    rings_ = Tensor::empty<Word>(device, {seeds_.learners(), rings, static_cast<int>(longest * in_ring / 4)});
  } else {
    slots_ = Tensor::empty<Stored>(device, slots);
    rings_ = Tensor::empty<Word>(device, slots.with(kCols, static_cast<int>(longest)));
  }
}

kernels::TurnMemory Replay::memory() const {
  return {layout_, rings_.out<Word>(), slots_.out<Stored>(), offsets_.out<int>()};
}

void Replay::store(const Transition& transition) const {
  const auto& [turn, scores, played, next, state] = transition;
  const Check check("replay", seeds_);
  const Shape rows{seeds_.learners(), played.mask.rows(), 1};
  played.check(check, space_);
  check.is<Outcome>("the outcome", next.outcome, rows)
      .is("the next mask", next.mask, rows.with(kCols, space_.summaries()));
  for (const SparseRows& observation : {played.observation, next.observation}) {
    check.is("an observation", observation, rows.with(kCols, inputs_));
    if (observation.cells.cols() > layout_.max_cells)
      check.fail(fmt::format("an observation has room for {} cells, not {}", observation.cells.cols(),
                             layout_.max_cells));
  }
  if (states_) check.is("the state", state, rows.with(kCols, states_.cols()));
  if (const int horizon = offsets_.cols() - 1; turn >= horizon)
    check.fail(fmt::format("turn {} is past the horizon of {}", turn + 1, horizon));
  launch(seeds_.device(),
         kernels::StoreTurn{space_.view(), committed_.in<int>(), turn, scores.in<kernels::Tally>(),
                            played.in(), next.outcome.in<Outcome>(), Turns{next.observation, next.mask}.in(),
                            memory(), states_ ? state.in() : kernels::In<float>(), states_.out()});
}

void Replay::refresh(const Batch& batch, const Tensor& after) const {
  if (!states_ || !after) return;
  Check("replay", seeds_).is("the states", after, batch.rows().with(kCols, states_.cols()));
  const Tensor packed = after.strides()[kCols] == 1 ? after : copy(after);
  launch(seeds_.device(),
         kernels::RefreshStates{sequences_of(batch), batch.slots.in<int>(), committed_.in<int>(),
                                side_by_side_, packed.in(), states_.out()});
}

Replay Replay::copied_to(Device device, bool episodes) const {
  Replay copy = *this;
  for (Tensor* tensor :
       {&copy.space_.has_payload, &copy.seeds_, &copy.committed_, &copy.steps_, &copy.batches_})
    *tensor = tensor->copied_to(device);
  for (Tensor* tensor : {&copy.slots_, &copy.offsets_, &copy.rings_, &copy.states_})
    *tensor = episodes ? tensor->copied_to(device) : Tensor();
  return copy;
}

void Replay::commit(const Tensor& tallies) const {
  launch(seeds_.device(), kernels::CountEpisodes{tallies.in<kernels::Tally>(), committed_.out<int>(),
                                                 steps_.out<std::uint64_t>()});
}

Batch Replay::sample() const {
  const Phase phase("sample");
  const Device device = seeds_.device();
  const auto counts = [&] { return Tensor::empty<int>(device, seeds_.shape()); };
  const Tensor drawn = counts();
  const Tensor rows = counts();
  const Shape episodes = seeds_.shape().with(kRows, batch_episodes_);
  const Tensor draws = Tensor::empty<Draw>(device, episodes);
  const Shape column = episodes.with(kRows, batch_episodes_ * offsets_.cols());
  const auto floats = [&](int cols) {
    return cols > 0 ? Tensor::empty(device, column.with(kCols, cols)) : Tensor();
  };
  const Turns turns{{Tensor::empty<kernels::Cell>(device, column.with(kCols, layout_.max_cells)),
                     Tensor::empty<int>(device, column), inputs_},
                    Tensor::aligned(device, column.with(kCols, layout_.summaries)),
                    Tensor::empty<Turn>(device, column),
                    floats(layout_.mu_summary),
                    floats(layout_.mu_payload)};
  Batch batch{turns.with_live(rows),
              counts(),
              Tensor::empty<Segment>(device, episodes).with_live(drawn),
              Tensor::empty<int>(device, column).with_live(rows),
              {seeds_, batches_}};
  if (states_) batch.state = Tensor::empty(device, episodes.with(kCols, states_.cols())).with_live(drawn);
  batch.slots = draws.field(&Draw::slot);
  batch.episodes = committed_;
  batch.steps = steps_;

  launch(device, kernels::DrawEpisodes{seeds_.in<std::uint64_t>(), committed_.in<int>(), batches_.out<int>(),
                                       slots_.in<Stored>(), draws.out<Draw>(), batch.segments.out<Segment>(),
                                       drawn.out<int>(), rows.out<int>(), batch.payload_rows.out<int>(),
                                       minibatches_});
  launch(device, kernels::GatherTurns{memory(), draws.in<Draw>(), batch.segments.in<Segment>(),
                                      batch.payload_rows.in<int>(), batch.out(), batch.order.out<int>(),
                                      states_.in(), batch.state.out()});
  return batch;
}

}  // namespace acerlab::rl
