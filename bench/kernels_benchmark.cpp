// Benchmarks each kernel on the cases that the tests check. The benchmarks are named DEVICE/OP/CASE.
#include <benchmark/benchmark.h>
#include <fmt/core.h>

#include "bench/profile.h"
#include "bench/workload.h"
#include "engine/autodiff.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "rl/actor.h"
#include "rl/per_learner.h"
#include "sim/domains/restaurants.h"
#include "tests/engine/op_cases.h"
#include "tests/kernels/cases.h"

namespace acerlab::bench {
namespace {

using Launches = std::function<void()>;

/// Registers a benchmark. `prepare` builds the inputs and returns the launches to time, which are recorded
/// and replayed as in training. A GPU's graph repeats them to amortise the launch and synchronisation.
void add(Device device, const std::string& name, const std::function<Launches()>& prepare) {
  const auto run = [=](benchmark::State& state) {
    const Launches launches = prepare();
    const int repeats = device.is_cuda() ? 16 : 1;
    const Recording recording(device, [&] {
      for (int i = 0; i < repeats; ++i) launches();
    });
    const Work work = work_in(launches);
    while (state.KeepRunningBatch(repeats)) {
      recording.replay();
      device.synchronize();
    }
    state.counters["FLOP"] = {work.flops, benchmark::Counter::kIsIterationInvariantRate};
    state.counters["byte"] = {work.bytes, benchmark::Counter::kIsIterationInvariantRate};
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library owns it
  benchmark::RegisterBenchmark(fmt::format("{}/{}", device.name(), name).c_str(), run)
      ->UseRealTime()
      ->Unit(benchmark::kMicrosecond);
}

/// Adds `make(problem)` for each case. On a GPU, training-sized cases also run for 256 networks at once.
template <class Case, class Make>
void add_cases(Device device, const std::string& op, const std::vector<Case>& cases, Make make,
               const std::string& variant = "") {
  constexpr int kPopulation = 256;
  const auto add_one = [&](const Case& of) {
    add(device, fmt::format("{}/{}{}", op, of.name, variant),
        [=]() -> Launches { return make(test::make_problem(device, of)); });
  };
  for (Case of : cases) {
    add_one(of);
    if (!device.is_cuda() || !of.training || of.extent.learners() > 1) continue;
    of.name += "_population";
    of.extent.live.resize(kPopulation, int{of.extent.live[0]});
    of.extent.payload_rows.resize(kPopulation, int{of.extent.payload_rows[0]});
    add_one(of);
  }
}

/// Returns the tests' networks, plus some dominated by one layer, to compare that layer with a plain matmul.
std::vector<test::NetworkCase> networks() {
  std::vector<test::NetworkCase> cases = test::network_cases();
  const auto layer = [extent = cases[0].extent](const std::string& name) {
    return test::Case{"layer_" + name, extent, true};
  };
  cases.push_back({layer("sparse_268x130"), 268, {130}, 1});
  cases.push_back({layer("dense_130x50"), 1, {130, 50}, 1});
  cases.push_back({layer("heads_50x256"), 1, {50}, 1, 256});
  for (const int width : {128, 256, 496})
    cases.push_back({layer(fmt::format("dense_{0}x{0}", width)), 1, {width, width}, 1});
  return cases;
}

/// Densifies an output gradient stored as one (index, value) per row, which only the fused network accepts.
Tensor dense(const Tensor& cotangent, int cols) {
  if (cotangent.type() == DType::of<float>()) return cotangent;
  return to_dense({cotangent, Tensor::filled(cotangent.device(), cotangent.shape(), 1), cols});
}

void add_network(Device device, bool fused) {
  const auto forward = [fused](const test::NetworkProblem& p) {
    return fused ? p.network(p.inputs) : p.network.composed(p.inputs);
  };
  const auto pull_back = [=](test::NetworkProblem p) {
    p.inputs.weights = variable(p.inputs.weights);
    std::vector<Seed> seeds;
    for (const Tensor& head : forward(p).heads) {
      Tensor cotangent = p.cotangents[seeds.size()];
      if (!fused) cotangent = dense(cotangent, head.cols());
      seeds.push_back({head, cotangent});
    }
    return [seeds, weights = p.inputs.weights] { backward(seeds, {weights}); };
  };
  const std::string variant = fused ? "/fused" : "/general";
  add_cases(
      device, "network_forward", networks(), [forward](const auto& p) { return [=] { forward(p); }; },
      variant);
  add_cases(device, "network_backward", networks(), pull_back, variant);
}

void add_acer(Device device) {
  add_cases(device, "assess_turns", test::turn_cases(),
            [](const test::TurnProblem& p) { return [p] { assess(p.space, p.heads, p.turns); }; });
  add_cases(device, "acer_cotangents", test::turn_cases(), [](const test::TurnProblem& p) {
    const CotangentInputs inputs{p.heads, p.average, assess(p.space, p.heads, p.turns), p.targets};
    return [p, inputs] { acer_cotangents(p.space, p.scalars, p.turns, inputs); };
  });
  add_cases(device, "retrace", test::retrace_cases(), [](const test::RetraceProblem& p) {
    return [p] { retrace(Trace::kRetrace, p.scalars, p.batch, p.inputs); };
  });
  add_cases(device, "trust_scale", test::trust_cases(), [](const test::TrustProblem& p) {
    return [p] {
      p.cotangents.payload_policy ? project_logits(p.scalars, p.cotangents)
                                  : trust_scale(p.scalars, p.cotangents.policy);
    };
  });
  add_cases(device, "adam", test::adam_cases(), [](const test::AdamProblem& p) {
    return [p, adam = Adam(p.weights, p.scalars, p.average)] { adam.step(p.direction); };
  });
}

/// The tests' inputs are too small to time, so these ops run on one hidden layer of a training batch.
void add_general(Device device) {
  for (const test::OpCase& of : test::op_cases()) {
    add(device, "general/" + of.name, [device, op = of.op]() -> Launches {
      const test::Scene scene{"training", {510, 130}};
      return [op, operands = test::upload(device, test::operands(scene), scene.storage)] { op(operands); };
    });
  }
}

/// The replay, acting and simulator kernels need one another's outputs, so they are timed together.
void add_episodes(Device device) {
  struct World {
    explicit World(Device device)
        : seed(rl::per_learner<std::uint64_t>(device, {0})), model(device, simulator.spaces(), {}) {}

    sim::Simulator simulator{sim::restaurants(), {}};
    Tensor seed;
    rl::ActorCritic model;
  };
  add(device, "replay/draw_and_gather", [device]() -> Launches {
    const World world(device);
    const Workload workload = Workload::from(builtin_workload(world.simulator, {}));
    rl::Replay replay(workload.spaces, world.model.space(), workload.settings, world.seed);
    replay.assign(0, workload.episodes);
    return [replay] { replay.sample(); };
  });
  for (const int count : {1, 256}) {
    add(device, fmt::format("play/{}_dialogues", count), [device, count]() -> Launches {
      const World world(device);
      const std::shared_ptr<rl::Episodes> episodes = world.simulator.open(device, 1, count);
      const rl::Replay replay(world.simulator.spaces(), world.model.space(), {.episodes_per_step = count},
                              world.seed);
      const rl::EpisodeKeys keys{world.seed, rl::per_learner<int>(device, {0})};
      const Tensor exploration = rl::per_learner<rl::Exploration>(device, {{}});
      return [=, weights = world.model.parameters().initial(device, {0}, 0.1F)] {
        const rl::TrainingHooks training{exploration, rl::Acting::kGreedy, replay};
        rl::play(world.model, weights, *episodes, world.simulator.spaces().horizon, keys, &training);
      };
    });
  }
}

void add_all(Device device) {
  benchmark::AddCustomContext(device.name(), device.hardware());
  add_network(device, true);
  add_network(device, false);
  add_acer(device);
  add_general(device);
  add_episodes(device);
}

}  // namespace
}  // namespace acerlab::bench

int main(int argc, char** argv) {
  using acerlab::Device;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  acerlab::bench::add_all(Device::cpu());
  if (Device::why_no_cuda().empty()) acerlab::bench::add_all(Device::cuda());
  return benchmark::RunSpecifiedBenchmarks() > 0 ? 0 : 2;
}
