// Storing, drawing and gathering episodes.
#include "kernels/replay.h"

#include <map>
#include <set>

#include "engine/recording.h"
#include "engine/views.h"
#include "tests/kernels/agreement.h"

namespace acerlab::test {
namespace {

using kernels::Cell;
using kernels::Draw;
using kernels::Outcome;
using kernels::Status;
using kernels::Stored;
using kernels::Tally;

ACERLAB_BACKEND_SUITE(ReplayOps)

/// One launch of DrawEpisodes, in which learner i has the seed i.
struct Drawn {
  Drawn(const Tensor& slots, const std::vector<int>& episodes, int wanted, const Tensor& batches) {
    const Device device = slots.device();
    std::vector<std::uint64_t> numbers(slots.learners());
    std::iota(numbers.begin(), numbers.end(), 0);
    const Tensor seeds = Tensor::from_host(device, batches.shape(), numbers);
    const Tensor stored = Tensor::from_host(device, batches.shape(), episodes);
    for (Tensor* counts : {&count, &rows, &payload_rows})
      *counts = Tensor::empty<int>(device, batches.shape());
    draws = Tensor::empty<Draw>(device, batches.shape().with(kRows, wanted));
    segments = Tensor::empty<Segment>(device, draws.shape()).with_live(count);
    launch(device, kernels::DrawEpisodes{seeds.in<std::uint64_t>(), stored.in<int>(), batches.out<int>(),
                                         slots.in<Stored>(), draws.out<Draw>(), segments.out<Segment>(),
                                         count.out<int>(), rows.out<int>(), payload_rows.out<int>()});
    device.synchronize();
  }

  std::vector<int> slots(int learner) const {
    std::vector<int> chosen = entries_of<int>(draws.field(&Draw::slot), learner);
    chosen.resize(count.to_host<int>()[learner]);
    return chosen;
  }

  Tensor draws, segments, count, rows, payload_rows;
};

Tensor zero_counters(Device device, int learners) { return Tensor::filled(device, {learners, 1, 1}, 0); }

TEST_P(ReplayOps, EverySubsetIsDrawnAsOften) {
  constexpr int kSeeds = 25;
  constexpr int kBatches = 40;
  const Tensor slots = Tensor::filled(device(), {kSeeds, 6, 1}, Stored{1, 0});
  const Tensor batches = zero_counters(device(), kSeeds);
  std::map<std::set<int>, int> seen;
  for (int batch = 0; batch < kBatches; ++batch) {
    const Drawn drawn(slots, std::vector(kSeeds, 100), 3, batches);
    for (int learner = 0; learner < kSeeds; ++learner) {
      const std::vector<int> chosen = drawn.slots(learner);
      ++seen[{chosen.begin(), chosen.end()}];
    }
  }
  EXPECT_EQ(batches.to_host<int>(), std::vector(kSeeds, kBatches));
  std::vector<int> counts;
  for (const auto& [subset, count] : seen) {
    EXPECT_TRUE(subset.size() == 3 && *subset.begin() >= 0 && *subset.rbegin() < 6);
    counts.push_back(count);
  }
  ASSERT_EQ(counts.size(), 20);
  EXPECT_TRUE(fits(counts, std::vector(20, 1.0 / 20)));
}

TEST_P(ReplayOps, DrawsAreDistinctAndLaidOutInTurnOnEveryDevice) {
  constexpr int kWanted = 70;
  std::vector<Stored> sizes(100);
  for (int i = 0; i < std::ssize(sizes); ++i) sizes[i] = {1 + i % 7, i % 7 / 2};
  for (const int episodes : {0, 1, 33, 70, 71, 1000}) {
    SCOPED_TRACE(episodes);
    const auto draw = [&](Device on) {
      return Drawn(Tensor::from_host(on, {100, 1}, sizes), {episodes}, kWanted, zero_counters(on, 1));
    };
    const Drawn drawn = draw(device());
    const std::vector<int> slots = drawn.slots(0);
    EXPECT_EQ(slots, draw(Device::cpu()).slots(0));
    EXPECT_EQ(std::set(slots.begin(), slots.end()).size(), std::min(episodes, kWanted));
    EXPECT_TRUE(episodes > kWanted || std::is_sorted(slots.begin(), slots.end()));

    const std::vector<Draw> draws = drawn.draws.to_host<Draw>();
    const std::vector<Segment> segments = drawn.segments.to_host<Segment>();
    Stored total{0, 0};
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const Stored own = sizes.at(slots[i]);
      EXPECT_LT(slots[i], episodes);
      EXPECT_EQ((std::array{segments[i].begin, segments[i].end, draws[i].payload_rows_before,
                            draws[i].plain_rows_before}),
                (std::array{total.rows, total.rows + own.rows, total.payload_rows,
                            total.rows - total.payload_rows}));
      total = {total.rows + own.rows, total.payload_rows + own.payload_rows};
    }
    EXPECT_EQ(drawn.rows.to_host<int>()[0], total.rows);
    EXPECT_EQ(drawn.payload_rows.to_host<int>()[0], total.payload_rows);
  }
}

/// All that replay must keep of a turn.
struct Kept {
  std::vector<std::pair<int, float>> cells;
  std::vector<float> mask, mu;
  std::tuple<int, std::uint64_t, int, std::uint64_t, float, float> decision;
  float reward;

  bool operator==(const Kept&) const = default;
};

auto decision_of(const Turn& turn) {
  return std::tuple(turn.summary, turn.payload, turn.greedy_summary, turn.greedy_payload, turn.epsilon,
                    turn.acted);
}

Kept read(const Turns& turns, int learner, int row) {
  const auto own = [&](const Tensor& x) {
    return slice(slice(x.with_live({}), kLearners, learner, learner + 1), kRows, row, row + 1);
  };
  const Turn turn = own(turns.turns).to_host<Turn>()[0];
  Kept kept{.mask = own(turns.mask).to_host(), .decision = decision_of(turn), .reward = turn.reward};
  std::vector<Cell> cells = own(turns.observation.cells).to_host<Cell>();
  cells.resize(own(turns.observation.counts).to_host<int>()[0]);
  for (const auto [index, value] : cells) kept.cells.emplace_back(index, value);
  for (const Tensor& mu : {turns.mu_summary, turns.mu_payload}) {
    if (mu) std::ranges::copy(own(mu).to_host(), std::back_inserter(kept.mu));
  }
  return kept;
}

/// The same fields with other rows: `make(tensor)` for each that is present.
Turns each_field(Turns turns, const std::function<Tensor(const Tensor&)>& make) {
  for (Tensor* field : {&turns.observation.cells, &turns.observation.counts, &turns.mask, &turns.turns,
                        &turns.mu_summary, &turns.mu_payload}) {
    if (*field) *field = make(*field);
  }
  return turns;
}

/// Plays scripted episodes into a ring on the device, and into lists on the host.
class Ring {
 public:
  static constexpr int kLearnerCount = 2, kSideBySide = 6, kCapacity = 8, kHorizon = 25;

  Ring(Device device, bool full_mu) : device_(device) {
    constexpr int kRowCount = kSideBySide * (kHorizon + 1);
    const Case pool{"", {kRowCount, {kRowCount, kRowCount}, {kRowCount / 2, kRowCount / 3}}};
    const TurnProblem problem = make_problem(device, TurnCase{pool, 35, 6, PayloadHead::kJoint, full_mu});
    space_ = problem.space;
    pool_ = problem.turns;
    pool_.observation = make_problem(device, NetworkCase{pool, 50, {1}, 1}).inputs.x;
    pool_ = pool_.with_live({});
    const kernels::RecordLayout layout{pool_.mask.cols(), full_mu ? pool_.mu_summary.cols() : 0,
                                       full_mu ? pool_.mu_payload.cols() : 0, pool_.observation.cells.cols()};
    memory_ = {layout, {}, slots_.out<Stored>(), offsets_.out<int>()};
    rings_ = Tensor::empty<kernels::Word>(device, slots_.shape().with(kCols, memory_.longest_episode()));
    memory_.rings = rings_.out<kernels::Word>();
  }

  void play() {
    const Tensor first = Tensor::from_host(device_, {kLearnerCount, 1, 1}, played_);
    const Tensor scores = Tensor::empty<Tally>(device_, {kLearnerCount, kSideBySide, 1});
    const Tensor live = zero_counters(device_, kLearnerCount);
    for (int turn = 0; turn < kHorizon; ++turn) {
      std::vector<Outcome> outcomes;
      for (int i = 0; i < kLearnerCount * kSideBySide; ++i)
        outcomes.push_back(note(i / kSideBySide, i % kSideBySide, turn));
      const Tensor given = Tensor::from_host(device_, scores.shape(), outcomes);
      const auto before = (turn > 0 ? scores : Tensor()).in<Tally>();
      const Turns next = step(turn + 1);
      launch(device_,
             kernels::StoreTurn{space_.view(), first.in<int>(), turn, before, step(turn).in(),
                                given.in<Outcome>(), Turns{next.observation, next.mask}.in(), memory_});
      launch(device_, kernels::TallyTurn{given.in<Outcome>(), before, scores.out<Tally>(), live.out<int>()});
      device_.synchronize();
    }
    // The second learner commits one episode less, and plays over it the next time.
    played_ = {played_[0] + kSideBySide, played_[1] + kSideBySide - 1};
  }

  void expect_batch(int wanted) const {
    const Drawn drawn(slots_, played_, wanted, zero_counters(device_, kLearnerCount));
    const Turns batch = room_for(wanted);
    const Tensor order = Tensor::empty<int>(device_, batch.rows());
    launch(device_, kernels::GatherTurns{memory_, drawn.draws.in<Draw>(), drawn.segments.in<Segment>(),
                                         drawn.payload_rows.in<int>(), batch.out(), order.out<int>()});
    const std::vector<float> has_payload = space_.has_payload.to_host();
    for (int learner = 0; learner < kLearnerCount; ++learner) {
      ASSERT_EQ(drawn.slots(learner).size(), std::min({wanted, played_[learner], kCapacity}));
      std::vector<Kept> expected;
      for (const int slot : drawn.slots(learner))
        std::ranges::copy(held_[learner].at(slot), std::back_inserter(expected));
      ASSERT_EQ(drawn.rows.to_host<int>()[learner], expected.size());
      const std::vector<int> rows = entries_of<int>(order, learner);
      std::array next_row{drawn.payload_rows.to_host<int>()[learner], 0};
      for (std::size_t t = 0; t < expected.size(); ++t) {
        const bool payloads =
            std::inner_product(has_payload.begin(), has_payload.end(), expected[t].mask.begin(), 0.0F) > 0;
        ASSERT_EQ(rows[t], next_row[payloads ? 1 : 0]++) << "learner " << learner << ", turn " << t;
        EXPECT_TRUE(read(batch, learner, rows[t]) == expected[t]) << "learner " << learner << ", turn " << t;
      }
      EXPECT_EQ(next_row[0], expected.size());
    }
  }

 private:
  Turns room_for(int episodes) const {
    return each_field(pool_, [&](const Tensor& x) {
      return Tensor::empty(device_, x.shape().with(kRows, episodes * (kHorizon + 1)), x.type());
    });
  }

  /// The pool's payload rows lead it, so turns take its rows in strides, which mixes both kinds.
  Turns step(int turn) const {
    const int first = (turn * 7 + played_[0]) % (kHorizon + 1) * kSideBySide;
    return each_field(pool_, [&](const Tensor& x) { return slice(x, kRows, first, first + kSideBySide); });
  }

  /// Adds a turn to the host's lists, and returns its outcome.
  Outcome note(int learner, int row, int turn) {
    constexpr std::array kScripts{std::pair(1, Status::kTerminal),  std::pair(2, Status::kTerminal),
                                  std::pair(25, Status::kTerminal), std::pair(3, Status::kTruncated),
                                  std::pair(25, Status::kRunning),  std::pair(25, Status::kTruncated),
                                  std::pair(1, Status::kTruncated)};
    const auto [length, ending] = kScripts[(played_[learner] + row + 3 * learner) % kScripts.size()];
    if (turn >= length) return {NAN, ending};
    std::vector<Kept>& episode = held_[learner][(played_[learner] + row) % kCapacity];
    episode.resize(turn);
    episode.push_back(read(step(turn), learner, row));
    const Outcome outcome{static_cast<float>(100 * row + turn),
                          turn + 1 < length ? Status::kRunning : ending};
    episode.back().reward = outcome.reward;
    if (turn + 1 == length && ending != Status::kTerminal) {
      const Kept next = read(step(turn + 1), learner, row);
      episode.push_back(
          {next.cells, next.mask, std::vector<float>(next.mu.size()), decision_of({.epsilon = 1}), 0});
    }
    return outcome;
  }

  Device device_;
  ActionSpace space_;
  Turns pool_;
  Tensor slots_ = Tensor::empty<Stored>(device_, {kLearnerCount, kCapacity, 1});
  Tensor offsets_ = Tensor::empty<int>(device_, {kLearnerCount, kCapacity, kHorizon + 1}), rings_;
  kernels::TurnMemory memory_;
  std::vector<int> played_ = std::vector(kLearnerCount, 0);
  std::array<std::array<std::vector<Kept>, kCapacity>, kLearnerCount> held_;
};

TEST_P(ReplayOps, ABatchHoldsWhatWasPlayedWithPayloadRowsFirst) {
  for (const bool full_mu : {false, true}) {
    Ring ring(device(), full_mu);
    ring.play();
    ring.expect_batch(7);
    ring.play();
    ring.expect_batch(Ring::kCapacity);
    ring.expect_batch(3);
  }
}

}  // namespace
}  // namespace acerlab::test
