#include "bench/profile.h"

#include <algorithm>
#include <numeric>

#include "bench/updates.h"
#include "engine/ops.h"
#include "engine/views.h"
#include "kernels/peaks.h"
#include "rl/population.h"
#include "sim/domains/restaurants.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

using bench::Profile;
using bench::Workload;

const bench::Roofline kRoofline{1e9, {{"cache", 1000, 1e9}, {"memory", 1e30, 1e8}}};

Workload small_workload() {
  return Workload::from(ArrayFile::read("tests/bench/cases/summary-parameter.safetensors"));
}

const sim::Simulator& simulator() {
  static const sim::Simulator restaurants(sim::restaurants(), {});
  return restaurants;
}

bench::Training small_training(Device device) {
  return {device, &simulator(), {.architecture = {{8}}, .batch_episodes = 2, .replay_episodes = 2},
          1,      100,          1};
}

const Profile::Row& row_of(const Profile& profile, const std::string& path) {
  return profile.rows.at(std::ranges::find(profile.rows, path, &Profile::Row::path) - profile.rows.begin());
}

void expect_every_op_counted(const Profile& profile) {
  for (const Profile::Row& row : profile.rows) {
    EXPECT_TRUE(row.name == "the rest" || row.work.bytes > 0) << row.path << " does not state its work";
  }
}

ACERLAB_BACKEND_SUITE(Profiler)

TEST_P(Profiler, CountsTheNetworksWorkForTheLiveRows) {
  constexpr int kLearners = 2;
  const Workload workload = small_workload();
  const Profile profile =
      Profile::take(bench::RepeatableStep::update(device(), workload, kLearners, 2), kRoofline, 0);
  expect_every_op_counted(profile);

  double cells = 0;
  for (const rl::HostEpisode& episode : workload.episodes) {
    for (const rl::HostTurn& turn : episode) cells += static_cast<double>(turn.cells.size());
  }
  const std::vector<int>& hidden = workload.settings.architecture.hidden;
  const double trunk = std::inner_product(hidden.begin() + 1, hidden.end(), hidden.begin(), 0.0);
  const double head = 1.0 * hidden.back() * static_cast<double>(workload.spaces.summary_actions.size());
  const double turns = workload.turns();
  // Two networks go forward, and one of them has a Q head. Three cotangents go back, and one cell of Q's.
  const Profile::Row& forward = row_of(profile, "step/update/network_forward");
  EXPECT_EQ(forward.calls, 1);
  EXPECT_EQ(forward.work.flops, 2 * kLearners * (2 * cells * hidden[0] + turns * (2 * trunk + 3 * head)));
  EXPECT_EQ(row_of(profile, "step/update/network_backward/input cotangents").work.flops,
            2 * kLearners * turns * (3 * trunk + 3 * head + hidden.back()));

  const Profile::Row& gather = row_of(profile, "step/sample/gather_turns");
  EXPECT_EQ(gather.bound, "memory");
  EXPECT_DOUBLE_EQ(gather.least_seconds, (gather.work.bytes - 2000) / 1e8);
  EXPECT_EQ(gather.kernels.size(), device().is_cuda() ? 1 : 0);
  EXPECT_DOUBLE_EQ(profile.rows[0].least_seconds, row_of(profile, "step/sample").least_seconds +
                                                      row_of(profile, "step/update").least_seconds);
}

TEST_P(Profiler, SpansNestAndFollowOneAnother) {
  Workload workload = small_workload();
  workload.settings.algorithm = "acer-composed";
  const Profile profile =
      Profile::take(bench::RepeatableStep::update(device(), workload, 1, 1), kRoofline, 0);
  expect_every_op_counted(profile);
  for (const char* const kind : {" @ [", " ops, up to ["})
    EXPECT_TRUE(std::ranges::any_of(profile.rows, [&](const Profile::Row& row) {
      return row.name.find(kind) != std::string::npos;
    })) << kind;

  std::vector<Span> open;
  for (const Span& span : profile.spans) {
    EXPECT_LE(span.begin, span.end);
    if (span.depth < std::ssize(open)) {
      EXPECT_GE(span.begin, open[span.depth].end) << span.name;
    }
    open.resize(span.depth);
    EXPECT_TRUE(open.empty() || (open.back().begin <= span.begin && span.end <= open.back().end))
        << span.name;
    open.push_back(span);
  }
}

TEST_P(Profiler, AGraphCountsItsLiveRowsAndNotWhatStaysInATile) {
  const Tensor x = zeros(device(), {100, 300}).with_live(Tensor::filled(device(), {1}, 10)),
               w = zeros(device(), {300, 20});
  Tensor y;
  const Recording chain(device(), [&] { y = exp(x) * x + 1; });
  const Recording products(device(), [&] { y = matmul(transpose(x), matmul(x, w)); });
  const bench::Work of_chain = bench::work_in([&] { chain.replay(); }),
                    of_products = bench::work_in([&] { products.replay(); });
  EXPECT_DOUBLE_EQ(of_chain.flops, 3 * 10 * 300);
  EXPECT_DOUBLE_EQ(of_chain.bytes, 2 * 4 * 10 * 300);
  EXPECT_DOUBLE_EQ(of_products.flops, 2 * 2 * 10 * 300 * 20);
  EXPECT_DOUBLE_EQ(of_products.bytes, 2 * 4 * (10 * 300 + 300 * 20 + 10 * 20));
}

TEST_P(Profiler, TheComposedUpdateTakesFewLaunches) {
  Workload workload = Workload::from(ArrayFile::read("tests/bench/cases/master-parameter.safetensors"));
  workload.settings.algorithm = "acer-composed";
  const auto launches = [&] { return bench::RepeatableStep::update(device(), workload, 2, 1).graph.size(); };
  EXPECT_LE(launches(), 60);
  workload.settings.fused = false;
  EXPECT_GT(launches(), 200);
}

TEST_P(Profiler, EachPassOfTrainingDoesTheSameWork) {
  const bench::RepeatableStep target = bench::RepeatableStep::training_step(small_training(device()), 2, 1);
  const auto work_of_step = [&] { return bench::work_in(target.step).bytes; };
  const double first = work_of_step();
  EXPECT_NE(work_of_step(), first);
  target.reset();
  EXPECT_EQ(work_of_step(), first);
}

TEST_P(Profiler, ChangesNoWeight) {
  const bench::Training run = small_training(device());
  rl::Population plain(device(), simulator(), run.settings, run.learner_settings());
  rl::Population watched(device(), simulator(), run.settings, run.learner_settings());
  for (int i = 0; i < 2; ++i) plain.step();
  std::string phases;
  for (const Span& span : timeline(device(), 2, [&] { watched.step(); })) {
    if (span.depth < 2) phases += std::string(span.name) + ' ';
  }
  EXPECT_EQ(phases, "step play sample update step play sample update ");
  EXPECT_EQ(watched.policies()[0].weights, plain.policies()[0].weights);
}

TEST_P(Profiler, ThePeakKernelsDoAllTheWorkThatIsCounted) {
  const auto ramp = [](int count) {
    std::vector<float> values(count);
    for (int i = 0; i < count; ++i) values[i] = static_cast<float>(i % 7);
    return values;
  };
  const auto plus = [](std::vector<float> values, float added) {
    for (float& value : values) value += added;
    return values;
  };
  const std::vector<float> chains = ramp(kernels::PeakArithmetic::kChains * 272);
  const Tensor stepped = Tensor::from_host(device(), {static_cast<int>(chains.size())}, chains);
  launch(device(), kernels::PeakArithmetic{stepped.out(), 37, 1, 2});
  EXPECT_TRUE(near(stepped, plus(chains, 74), 0));

  const std::vector<float> pieces = ramp(kernels::PeakBandwidth::kPiece * 5);
  const Tensor swept = Tensor::from_host(device(), {static_cast<int>(pieces.size())}, pieces);
  const Tensor sums = Tensor::empty(device(), {5});
  launch(device(), kernels::PeakBandwidth{swept.out(), 3, sums.out()});
  EXPECT_TRUE(near(sum(sums), 3 * std::accumulate(pieces.begin(), pieces.end(), 0.0), 0));
  launch(device(), kernels::PeakBandwidth{swept.out(), 3});
  EXPECT_TRUE(near(swept, plus(pieces, 3), 0));
}

TEST(Ranges, NameThePhasesAndTheOpsWithinThem) {
  if (!emulator_counters()) GTEST_SKIP() << "only the emulator notes NVTX ranges";
  const bench::Training run = small_training(Device::cuda());
  for (const bool recorded : {false, true}) {
    rl::Settings settings = run.settings;
    settings.recorded = recorded;
    const std::string ranges = emulator::ranges_of([&] {
      rl::Population population(run.device, simulator(), settings, run.learner_settings());
      population.step();
      population.evaluate(1);
    });
    for (const char* const words : {"play(play_dialogues()", ")sample(draw_episodes()",
                                    ")update(network_forward()", "adam())", "evaluate("}) {
      EXPECT_NE(ranges.find(words), std::string::npos) << words << " is not in " << ranges;
    }
    EXPECT_EQ(ranges.find("play("), ranges.rfind("play("));
    EXPECT_EQ(std::ranges::count(ranges, '('), std::ranges::count(ranges, ')'));
  }
}

TEST(Pictures, HoldTheSpansAndTheRows) {
  const Profile profile{.rows = {{.path = "step", .name = "step", .seconds = 4e-3},
                                 {"step/update/adam", "adam", 2, true, false, 1, 1e-3, {1e5, 1e4}, 5e-4}},
                        .spans = {{"adam", 2, true, 1e-6, 3.5e-6}}};
  EXPECT_NE(bench::chrome_trace(profile, "title")
                .find(R"({"dur":2.5,"name":"adam","ph":"X","pid":1,"tid":1,"ts":1.0})"),
            std::string::npos);
  const std::string picture = bench::roofline_picture(profile, kRoofline, "a <b> & c");
  for (const char* const words :
       {">update: adam<", ">25%<", ">50%<", ">memory 0.1 GB/s<", "a &lt;b> &amp; c"}) {
    EXPECT_NE(picture.find(words), std::string::npos) << words;
  }
}

}  // namespace
}  // namespace acerlab::test
