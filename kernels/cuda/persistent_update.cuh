// One learner's ACER update in one thread block, for kernels/persistent.h. The batch is never gathered: each
// tile of turns is loaded from replay into shared memory, and goes through the forward pass, the row kernels
// (kernels/rows/README.md) and the backward pass. Tiles go last to first, since Retrace needs later turns.
#pragma once

#include "kernels/cuda/draw.cuh"
#include "kernels/cuda/shared_tile.cuh"
#include "kernels/cuda/wide_adam.cuh"
#include "kernels/diagnostics.h"
#include "kernels/persistent.h"
#include "kernels/rows/assess-inl.h"
#include "kernels/rows/cotangents-inl.h"
#include "kernels/rows/diagnostics-inl.h"
#include "kernels/rows/retrace-inl.h"

#include "kernels/cuda/slot_sums.cuh"

ACERLAB_LANES_BEGIN

/// All threads of the Team make each call. Row kernels get ops whose views alias one turn in shared memory.
template <class Team>
class PersistentUpdate {
 public:
  /// Loads the learner's state into `memory`, which is `plan.layout.size` floats of shared memory.
  __device__ __forceinline__ PersistentUpdate(const PersistentTraining& op,
                                              const PersistentTraining::Plan& plan, float* memory,
                                              int learner)
      : op_(op),
        at_(plan.layout),
        tile_rows_(plan.tile.rows),
        fixed_(*reinterpret_cast<Fixed*>(memory + at_.fixed)),
        memory_(memory),
        learner_(learner),
        tile_(op.agent.shared, plan.tile, memory + at_.activations) {
    for_each_array([](float* global, float* shared, int size) { Team::copy(shared, global, size); });
    Team::copy(memory + at_.has_payload, op.agent.space.has_payload.data, op.agent.space.summaries());
    Team::for_each(2 * at_.window_turns,
                   [&](int i) { array<int>(at_.window_order)[i] = i % at_.window_turns; });
    if (threadIdx.x == 0) fixed_ = {op.agent.seeds(learner), op.scalars(learner), op.batches(learner)};
    Team::sync();
  }

  /// Writes the learner's state back to global memory.
  __device__ __forceinline__ void finish() const {
    for_each_array([](float* global, float* shared, int size) { Team::copy(global, shared, size); });
    if (threadIdx.x == 0) op_.batches(learner_) = fixed_.batches;
  }

  __device__ const float* weights() const { return memory_; }
  __device__ const SharedTile<Team>& tile() const { return tile_; }

  /// Runs one update, given the number of episodes stored so far. Ends with a barrier.
  __device__ __forceinline__ void run(int episodes) const {
    const bool sampled = is_sampled(memory_ + at_.diagnostics);
    if (row_in_block() == Team::kRows - 1) draw(episodes);
    tile_.begin_backward(weights(), gradient());
    Team::sync();
    Team::for_each_on_lanes(fixed_.drawn, [&](int i) { prefetch_episode(array<Draw>(at_.draws)[i].slot); });

#pragma unroll 1
    for (int end = fixed_.rows; end > 0; end -= tile_rows_) {
      const int first = std::max(end - tile_rows_, 0), number = first + row_in_block();
      const bool has_turn = number < end;
      const Place place = has_turn ? load_turn(number) : Place{};
      tile_.template forward<4>(end - first, weights());
      if (has_turn) assess(number);
      Team::sync();
      if (has_turn && number == std::max(place.episode.begin, first)) retrace({number, place.episode.end});
      Team::sync();
      if (has_turn) find_cotangents(number, place.row, sampled);
      tile_.backward(end - first, gradient());
    }

    const AddDiagnostics totals{.gradient = one_row<const float>(gradient(), size()),
                                .sums = diagnostic_sums()};
    Team::for_each_on_lanes(AddDiagnostics::kShares, [&](int share) { count_update(totals, 0, share); });
    step_adam();
    Team::sync();
  }

 private:
  using Fixed = PersistentTraining::Fixed;
  using Assessed = PersistentTraining::Assessed;

  struct Place {
    Segment episode;
    int row;  ///< the turn's row in a gathered batch, which seeds its random draws
  };

  template <class T>
  __device__ T* array(int offset) const {
    return reinterpret_cast<T*>(memory_ + offset);
  }
  template <class T>
  __device__ static View<T> column(T* first, int rows, int stride = 1) {
    return {.data = first, .rows = rows, .cols = 1, .row_stride = stride};
  }
  __device__ int size() const { return op_.agent.shared.size(); }
  __device__ float* gradient() const { return memory_ + at_.gradient; }
  __device__ Out<float> diagnostic_sums() const {
    return column(memory_ + at_.diagnostics, AddDiagnostics::kShares, kDiagnosticSums);
  }

  /// Calls `visit(global, shared, size)` for each array that stays in shared memory between updates.
  template <class Visit>
  __device__ __forceinline__ void for_each_array(Visit visit) const {
    visit(op_.adam.weights.row(learner_, 0), memory_, size());
    visit(op_.diagnostics.row(learner_, 0), memory_ + at_.diagnostics,
          AddDiagnostics::kShares * kDiagnosticSums);
    if (at_.moments == 0) return;
    visit(op_.adam.first_moment.row(learner_, 0), memory_ + at_.moments, size());
    visit(op_.adam.second_moment.row(learner_, 0), memory_ + at_.moments + size(), size());
  }

  __device__ __forceinline__ void draw(int episodes) const {
    const Out<Stored>& slots = op_.agent.memory.slots;
    const DrawEpisodes op{one_row<const std::uint64_t>(&fixed_.seed),
                          one_row<const int>(&episodes),
                          one_row(&fixed_.batches),
                          column<const Stored>(slots.row(learner_, 0), slots.rows),
                          column(array<Draw>(at_.draws), op_.batch_episodes),
                          column(array<Segment>(at_.segments), op_.batch_episodes),
                          one_row(&fixed_.drawn),
                          one_row(&fixed_.rows),
                          one_row(&fixed_.payload_rows)};
    draw_episodes(op, 0, array<int>(at_.chosen));
  }

  /// The replay buffer is far larger than L2, so all of a batch's episodes are prefetched at once.
  __device__ __forceinline__ void prefetch_episode(int slot) const {
    constexpr int kWordsInLine = 128 / sizeof(Word);
    const TurnMemory& replay = op_.agent.memory;
    const Stored stored = replay.slots(learner_, slot);
    const Word* const records = replay.ring_of(learner_, slot) + stored.begin;
    prefetch(replay.offsets.row(learner_, slot));
    for_each_index(ceil_div(stored.end - stored.begin, kWordsInLine),
                   [&](int line) { prefetch(records + line * kWordsInLine); });
  }

  // The functions below work on the turn that belongs to this group of lanes. `number` is the turn's index in
  // the batch, counting episode by episode in the order of play.
  __device__ float* own(int offset) const {
    float* const row = memory_ + at_.turns + row_in_block() * at_.of_turn.size + offset;
    if (row == nullptr) __builtin_unreachable();  // removes the row kernels' null checks
    return row;
  }
  __device__ TurnViews<const float> turn() const {
    return op_.agent.memory.layout.template views<const float>(reinterpret_cast<Word*>(own(0)));
  }
  /// Retrace reads to an episode's end, which may be in a finished tile, so a ring buffer keeps its inputs.
  __device__ Assessed& assessed(int number) const {
    return array<Assessed>(at_.window)[number % at_.window_turns];
  }

  __device__ ActionSpace space() const {
    ActionSpace space = op_.agent.space;
    space.head = PayloadHead::kSlots;  // so that the compiler drops the joint head's code
    space.has_payload = one_row<const float>(memory_ + at_.has_payload, space.summaries());
    return space;
  }
  template <class T = float>
  __device__ View<T> by_summary(int offset) const {
    return one_row<T>(own(offset), op_.agent.space.summaries());
  }
  /// Returns a view with one element per payload slot. It is absent if the turn's mask allows no payload.
  template <class T = float>
  __device__ View<T> by_slot(int offset) const {
    return one_row<T>(turn().turns(0).place >= 0 ? own(offset) : nullptr, op_.agent.space.slots);
  }
  template <class T>
  __device__ HeadViews<T> heads() const {
    const auto& at = at_.of_turn;
    return {by_summary<T>(at.policy), by_summary<T>(at.q), by_slot<T>(at.payload_policy),
            by_slot<T>(at.payload_q)};
  }
  template <class T>
  __device__ HeadViews<T> cotangents() const {
    const auto& at = at_.of_turn;
    return {by_summary<T>(at.d_policy), {}, by_slot<T>(at.d_payload_policy), by_slot<T>(at.d_payload_q)};
  }

  __device__ __forceinline__ Place load_turn(int number) const {
    const Segment* const segments = array<Segment>(at_.segments);
    int i = 0;
    for (const Chunk at : chunks(fixed_.drawn))
      i += __popc(lanes_where(at.inside() && segments[at.first() + lane()].end <= number));
    const Draw draw = array<Draw>(at_.draws)[i];
    const TurnMemory& replay = op_.agent.memory;
    Word* const record = replay.record(learner_, draw.slot, number - segments[i].begin);
    const TurnViews<const float> stored = replay.layout.views<const float>(record);
    const int count = stored.counts(0);
    copy_row(reinterpret_cast<Word*>(own(0)), record, replay.layout.header());
    tile_.spread(row_in_block(), stored.cells.data, count);
    return {segments[i], draw.row_of(turn().turns(0), fixed_.payload_rows)};
  }

  __device__ __forceinline__ void assess(int number) const {
    tile_.write_heads(row_in_block(), {heads<float>(), 0, 0});
    sync_lanes();
    Assessed& result = assessed(number);
    assess_turn({space(), heads<const float>(), turn(), by_summary(at_.of_turn.pi_summary),
                 by_slot(at_.of_turn.pi_payload), one_row(&result.assessment)},
                0, 0);
    if (!leads()) return;
    result.reward = turn().turns(0).reward;
    result.acted = turn().turns(0).acted;
  }

  /// Computes the Retrace targets of `turns`, which must extend to the end of their episode.
  __device__ __forceinline__ void retrace(Segment turns) const {
    Assessed& first = *array<Assessed>(at_.window);
    const auto field = [](auto& value) { return column(&value, 0, sizeof(Assessed) / sizeof(float)); };
    const Assessed& given = first;
    const RetraceTargets op{op_.trace,
                            one_row<const AcerScalars>(&fixed_.scalars),
                            {},
                            column(array<const int>(at_.window_order), 0),
                            field(given.reward),
                            field(given.acted),
                            field(given.assessment.value),
                            field(given.assessment.q_taken),
                            field(given.assessment.pi_taken),
                            field(given.assessment.ratio),
                            field(first.target)};
    const int begin = turns.begin % at_.window_turns;
    retrace_segment(op, 0, {begin, begin + turns.end - turns.begin});
  }

  __device__ __forceinline__ void find_cotangents(int number, int row, bool sampled) const {
    const auto& at = at_.of_turn;
    const Assessed& found = assessed(number);
    const auto scalars = one_row<const AcerScalars>(&fixed_.scalars);
    auto* const q_cell = reinterpret_cast<Cell*>(own(at.q_cell));
    const AcerCotangents op{space(),
                            scalars,
                            heads<const float>(),
                            {},
                            turn(),
                            by_summary<const float>(at.pi_summary),
                            by_slot<const float>(at.pi_payload),
                            one_row(&found.assessment),
                            one_row(&found.target),
                            cotangents<float>(),
                            one_row(q_cell),
                            {},
                            one_row<const std::uint64_t>(&fixed_.seed),
                            one_row<const int>(&fixed_.batches)};
    if (op.space.samples > 0) {
      TurnCotangents<PayloadSamples>(op, 0, row, own(at.samples)).write();
    } else {
      TurnCotangents<SlotSums>(op, 0, row, nullptr).write();
    }
    if (sampled) {
      add_turn({op.space,
                scalars,
                op.heads,
                {},
                op.batch.mask,
                op.batch.turns,
                one_row(&found.assessment.q_taken),
                op.targets,
                one_row(&found.assessment.ratio)},
               0, 0, diagnostic_sums().row(0, row_in_block()));
    }
    sync_lanes();
    tile_.read_cotangents(row_in_block(), {cotangents<const float>(), 0, 0}, q_cell);
  }

  __device__ __forceinline__ void step_adam() const {
    AdamStep op = op_.adam;
    op.gradient = one_row<const float>(gradient(), size());
    op.correction = op.scale = {};
    op.weights = one_row(memory_, size());
    if (at_.moments != 0) {
      op.first_moment = one_row(memory_ + at_.moments, size());
      op.second_moment = one_row(memory_ + at_.moments + size(), size());
    }
#pragma unroll 1
    for (int piece = warp_in_block(); piece < op.pieces.rows; piece += Team::kWarps)
      step_wide_piece(op, learner_, piece);
  }

  const PersistentTraining& op_;
  const PersistentTraining::Layout& at_;
  int tile_rows_;
  Fixed& fixed_;
  float* memory_;
  int learner_;
  SharedTile<Team> tile_;
};

ACERLAB_LANES_END
