#include <fmt/core.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <limits>

#include "bench/agreement.h"
#include "bench/updates.h"
#include "bench/workload.h"
#include "engine/error.h"
#include "engine/nn/modules.h"
#include "sim/domains/restaurants.h"
#include "tests/support/backend.h"

namespace acerlab::test {
namespace {

using bench::Workload;

constexpr std::array kCases{"master-first-step", "master-parameter", "master-state-sampled",
                            "slots-parameter",   "slots-state",      "summary-off-tree-backup",
                            "summary-parameter"};

ArrayFile read_case(const std::string& name) {
  return ArrayFile::read(fmt::format("tests/bench/cases/{}.safetensors", name));
}

template <class T = float>
void change(ArrayFile& file, const std::string& name, const std::function<void(std::vector<T>&)>& edit) {
  const ArrayFile::Sizes sizes = file.sizes(name);
  std::vector<T> values = file.get<T>(name, sizes);
  edit(values);
  file.set(name, sizes, values);
}

template <class T>
std::function<void(ArrayFile&)> set_first(const std::string& name, T value) {
  return [=](ArrayFile& file) { change<T>(file, name, [&](auto& values) { values[0] = value; }); };
}

/// What `call` throws, or nothing.
template <class Error>
std::string message_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

void expect_agreement(const Workload& workload, const ArrayFile& expected, const ArrayFile& actual) {
  for (const bench::Error& found : bench::errors(workload, expected, actual)) {
    EXPECT_LE(found.error, found.tolerance) << found.group;
  }
}

ACERLAB_BACKEND_SUITE(Workloads)

// The results are those of bench/peers/reference.py.
TEST_P(Workloads, EachCaseGivesItsResultFusedAndComposed) {
  for (const std::string name : kCases) {
    Workload workload = Workload::from(read_case(name));
    for (const std::string algorithm : {"acer", "acer-composed"}) {
      SCOPED_TRACE(name + (algorithm == "acer" ? ", fused" : ", composed"));
      workload.settings.algorithm = algorithm;
      const int learners = algorithm == "acer" ? 2 : 1;
      expect_agreement(workload, read_case(name + ".result"),
                       bench::Updates(device(), workload, learners, 2).result());
    }
  }
}

/// Returns the workload with its network written again as a user's module, whose weights lie in another
/// order. Unless `may_fuse`, it hides its layers from the fused kernels.
Workload with_a_module(const Workload& flat, bool may_fuse) {
  const rl::ActorCritic built_in(Device::cpu(), flat.spaces, flat.settings.architecture);
  Workload workload = flat;
  rl::Architecture& architecture = workload.settings.architecture;
  architecture.network = rl::NetworkKind::kModule;
  architecture.module = [may_fuse, hidden = architecture.hidden, heads = built_in.heads()](
                            Tensor x, const rl::Spaces&) {
    if (!may_fuse) x = x * 1;
    for (int i = 0; const int width : hidden) x = relu(nn::Linear{fmt::format("trunk.{}", i++), width}(x));
    nn::Outputs outputs;
    for (auto head = heads.rbegin(); head != heads.rend(); ++head)
      outputs[head->name] = nn::Linear{head->name, head->width}(x);
    return outputs;
  };
  const Parameters own = rl::ActorCritic(Device::cpu(), flat.spaces, architecture).parameters();
  ArrayFile file;
  built_in.parameters().store(flat.weights, "", file);
  workload.weights = own.load(file, "", own.size());
  built_in.parameters().store(flat.average, "", file);
  workload.average = own.load(file, "", own.size());
  return workload;
}

TEST_P(Workloads, EachCaseGivesItsResultWithAModuleForItsNetwork) {
  for (const std::string name : kCases) {
    SCOPED_TRACE(name);
    const Workload workload = Workload::from(read_case(name));
    for (const bool may_fuse : {true, false})
      expect_agreement(workload, read_case(name + ".result"),
                       bench::Updates(device(), with_a_module(workload, may_fuse), 2, 2).result());
  }
}

TEST_P(Workloads, EachCaseGivesItsResultWithOneLearnerAndWith256) {
  if (!is_main_gpu()) GTEST_SKIP() << "only a GPU's kernels depend on the number of learners";
  for (const char* name : kCases) {
    const Workload workload = Workload::from(read_case(name));
    for (const Kernels kernels : {Kernels::kTuned, Kernels::kPlain}) {
      for (const int learners : {1, 256}) {
        // The emulator takes minutes over this many, so it gets the fewest that have the same kernels.
        const int count =
            emulator_counters() && learners > 1 ? (kernels == Kernels::kTuned ? 32 : 4) : learners;
        if (emulator_counters()) emulator::set_card({.multiprocessors = learners > 1 ? 2 : 132});
        SCOPED_TRACE(
            fmt::format("{}, {} learners, {}", name, count, kernels == Kernels::kTuned ? "tuned" : "plain"));
        expect_agreement(workload, read_case(fmt::format("{}.result", name)),
                         bench::Updates(device().with_kernels(kernels), workload, count, 1).result());
      }
    }
  }
}

TEST_P(Workloads, AResetUndoesUpdatesWithOrWithoutARecording) {
  Workload workload = Workload::from(read_case("slots-state"));
  for (const bool recorded : {true, false}) {
    workload.settings.recorded = recorded;
    const bench::UpdateLoop loop(device(), workload);
    loop.update();
    expect_agreement(workload, read_case("slots-state.result"), loop.result());
  }
}

TEST(ReferenceResult, ComesFromTheOtherUpdate) {
  Workload workload = Workload::from(read_case("summary-parameter"));
  const ArrayFile fused = bench::UpdateLoop(Device::cpu(), workload).result();
  const double error = bench::ReferenceResult(Device::cpu(), workload).confirm(workload, fused);
  EXPECT_GT(error, 0);
  EXPECT_LT(error, 1e-5);
  workload.settings.algorithm = "acer-composed";
  EXPECT_EQ(bench::ReferenceResult(Device::cpu(), workload).confirm(workload, fused), 0);
}

TEST(ReferenceResult, RefusesAFaultInAnyGroup) {
  const Workload workload = Workload::from(read_case("master-parameter"));
  const bench::ReferenceResult opinion(Device::cpu(), workload);
  const auto verdict = [&](const std::function<void(ArrayFile&)>& spoil) {
    ArrayFile result = read_case("master-parameter.result");
    spoil(result);
    return message_of<std::runtime_error>([&] { opinion.confirm(workload, result); });
  };
  EXPECT_EQ(verdict([](ArrayFile& /*result*/) {}), "");
  for (const std::string name :
       {"q_ret", "trust_scale", "gradient.trunk.0.weight", "params.q.bias", "average.policy.bias"}) {
    const auto a_little_larger = [&](ArrayFile& result) {
      change<float>(result, name, [](auto& values) {
        for (float& value : values) value *= 1.02F;
      });
    };
    const auto misshapen = [&](ArrayFile& result) { result.set(name, {1, 1, 1}, std::vector{0.0F}); };
    const std::string words = name.substr(0, name.find('.')) + " is off by";
    EXPECT_NE(verdict(a_little_larger).find(words), std::string::npos) << name;
    EXPECT_NE(verdict(set_first(name, std::nanf(""))).find(words), std::string::npos) << name;
    EXPECT_NE(verdict(misshapen).find(words), std::string::npos) << name;
  }
}

TEST(WorkloadFile, DamageIsAnInputErrorThatNamesTheFileAndTheFault) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  const auto with = [](const char* key, const char* text) {
    return [=](ArrayFile& file) { file.metadata[key] = text; };
  };
  const auto one_number = [](const char* name) {
    return [=](ArrayFile& file) { file.set(name, {1}, std::vector{0.0F}); };
  };
  const auto no_mask = [](ArrayFile& file) {
    change<std::uint8_t>(file, "batch.mask", [](auto& mask) { std::ranges::fill(mask, 0); });
  };
  const std::vector<std::pair<std::function<void(ArrayFile&)>, std::string>> faults{
      {with("discount", "1.5"), "discount"},
      {with("truncation", "nan"), "truncation"},
      {with("steps", "0"), "steps"},
      {with("trace", "sarsa"), "sarsa"},
      {with("payload_head", "slots"), "payload_policy"},
      {one_number("batch.belief"), "batch.belief"},
      {one_number("batch.summary"), "batch.summary"},
      {one_number("params.trunk.1.weight"), "trunk.1"},
      {one_number("average.policy.bias"), "average.policy.bias"},
      {set_first("batch.offsets", 1), "offsets"},
      {set_first("batch.summary", 1000), ""},
      {set_first("batch.summary", -1), ""},
      {set_first("batch.payload", 1 << 20), ""},
      {set_first("batch.payload", -1), ""},
      {set_first("batch.epsilon", 2.0F), ""},
      {set_first("batch.reward", kInfinity), ""},
      {set_first("batch.belief", std::nanf("")), ""},
      {set_first("batch.mu_summary", -1.0F), "mu_summary"},
      {set_first("params.q.weight", kInfinity), "params.q.weight"},
      {no_mask, ""}};
  for (std::size_t i = 0; i < faults.size(); ++i) {
    ArrayFile file = read_case("master-parameter");
    faults[i].first(file);
    const std::string message = message_of<InputError>([&] { Workload::from(file); });
    EXPECT_NE(message.find("master-parameter.safetensors"), std::string::npos)
        << "fault " << i << ": " << message;
    EXPECT_NE(message.find(faults[i].second), std::string::npos) << "fault " << i << ": " << message;
  }
  EXPECT_THROW(Workload::from(read_case("master-parameter.result")), InputError);
}

TEST(OwnWorkload, HoldsTheHandcraftedDialoguesAndEngagesTheTrustRegion) {
  constexpr int kDialogues = 64;
  const sim::Simulator simulator(sim::restaurants(), {});
  const Workload workload =
      Workload::from(bench::builtin_workload(simulator, {.batch_episodes = kDialogues}));
  double reward = 0;
  for (const rl::HostEpisode& episode : workload.episodes) {
    for (const rl::HostTurn& turn : episode) reward += turn.turn.reward;
  }
  const sim::Score score = simulator.score(sim::Baseline::kHandcrafted, kDialogues, 0);
  EXPECT_EQ(workload.turns(), score.turns * kDialogues);
  EXPECT_EQ(reward, score.reward * kDialogues);
  EXPECT_EQ(workload.settings.acting, rl::Acting::kGreedy);

  const ArrayFile result = bench::UpdateLoop(Device::cpu(), workload).result();
  EXPECT_LT(bench::ReferenceResult(Device::cpu(), workload).confirm(workload, result), 1e-5);
  EXPECT_GT(result.get("trust_scale", {1})[0], 0);
}

TEST(Rate, GivesQuartilesAndPreparesEachRound) {
  const bench::Rate rate = bench::Rate::of({50, 10, 40, 20, 1000, 30});
  EXPECT_EQ(rate.median, 35);
  EXPECT_EQ(rate.spread(), (47.5 - 22.5) / 35);
  EXPECT_EQ(rate.best, 1000);
  EXPECT_TRUE(std::isnan(bench::Rate::of({1}).spread()));

  std::string calls;
  EXPECT_EQ(bench::measure({1, [&] { calls += 'r'; }, [&] { calls += 'p'; }}, 0).rounds, 3);
  EXPECT_EQ(calls, "prprpr");
}

}  // namespace
}  // namespace acerlab::test
