// acerlab eval
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <future>

#include "app/commands.h"
#include "app/config_file.h"
#include "app/hardware.h"
#include "app/progress.h"
#include "app/run_folder.h"
#include "engine/error.h"

namespace acerlab::app {
namespace {

constexpr int kUsualDialogues = 1000;
constexpr std::array kTaskSettings{"domain", "name-column", "search-slots", "belief",
                                   "env",    "error-rate",  "actions",      "slot-cost"};

/// The flags' task, completed from `saved`.
Config task_config(const Arguments& flags, Arguments saved) {
  // To ask for another environment is to ask for its error rate.
  if (flags.contains("env")) saved.erase("error-rate");
  Arguments given = flags;
  given.merge(saved);
  std::erase_if(given, [](const auto& entry) { return std::ranges::count(kTaskSettings, entry.first) == 0; });
  return configure(given);
}

/// What is to be played, and where.
struct Test {
  Test(const Arguments& flags, const Config& config)
      : dialogues(number_or(flags, "dialogues", kTestDialogues, kUsualDialogues)),
        hardware(Hardware::choose(flags)),
        domain(sim::load_domain(config.domain, config.columns)),
        task(config.task),
        simulator(domain, task) {
    if (flags.contains("seed")) seed = flags.at("seed").number<std::int64_t>(kSeeds);
  }

  void begin() const {
    announce("Task", describe_task(domain, task, simulator.spaces()));
    announce("Device", hardware.text() + '\n');
  }

  int dialogues;
  std::optional<std::uint64_t> seed;
  Hardware hardware;
  sim::Domain domain;
  sim::Settings task;
  sim::Simulator simulator;
};

Report test_baseline(const Test& test, const std::string& name) {
  test.begin();
  const sim::Baseline baseline = name == "random" ? sim::Baseline::kRandom : sim::Baseline::kHandcrafted;
  const std::uint64_t seed = test.seed.value_or(0);
  const sim::Score score = test.simulator.score(baseline, test.dialogues, seed, test.hardware.device);
  return {fmt::format("On {}:\n\n{}\n{}", counted(test.dialogues, "test dialogue"),
                      score_table({{name, score}}), sample_dialogue(test.simulator.play(baseline, seed))),
          to_json(score)};
}

/// A GPU takes the policies all at once, and CPU threads a share each.
std::vector<rl::Evaluation> play(const Test& test, const std::vector<rl::Policy>& policies,
                                 const std::vector<std::uint64_t>& users) {
  const Device device = test.hardware.device;
  const auto count = std::ssize(policies);
  const auto shares = device.is_cuda() ? 1 : std::min<std::ptrdiff_t>(test.hardware.threads, count);
  std::vector<std::future<std::vector<rl::Evaluation>>> parts;
  for (std::ptrdiff_t share = 0; share < shares; ++share) {
    const auto slice = [=](const auto& all) {
      return std::vector(all.begin() + count * share / shares, all.begin() + count * (share + 1) / shares);
    };
    parts.push_back(std::async(share == 0 ? std::launch::deferred : std::launch::async, [&, slice] {
      return rl::evaluate(device, test.simulator, slice(policies), slice(users), test.dialogues);
    }));
  }
  std::vector<rl::Evaluation> evaluations;
  for (auto& part : parts) std::ranges::copy(part.get(), std::back_inserter(evaluations));
  return evaluations;
}

Report test_run(const Test& test, const RunFolder& folder) {
  const std::vector<std::uint64_t> seeds = folder.seeds();
  if (seeds.empty()) {
    throw InputError(
        fmt::format("{} holds no seed-S/policy.safetensors; give a folder that acerlab train made",
                    folder.path().string()));
  }
  std::vector<rl::Policy> policies;
  std::vector<std::uint64_t> users;
  for (const std::uint64_t seed : seeds) {
    policies.push_back(rl::Policy::read(folder.policy(seed), test.simulator.spaces()));
    users.push_back(test.seed.value_or(seed));
    const rl::Architecture& first = policies.front().architecture;
    const rl::Architecture& last = policies.back().architecture;
    if (last.hidden != first.hidden || last.payload_head != first.payload_head) {
      throw InputError(fmt::format("{} has another network than {}; keep them in separate run folders",
                                   folder.policy(seed).string(), folder.policy(seeds.front()).string()));
    }
  }

  test.begin();
  const Scores scores = scores_of(seeds, play(test, policies, users));
  const sim::Score handcrafted = handcrafted_score(test.simulator, users, test.dialogues);
  return {fmt::format("On {}{}:\n\n{}\n{}", counted(test.dialogues, "test dialogue"),
                      seeds.size() > 1 ? " a seed" : "",
                      comparison(scores, {}, handcrafted, test.simulator.spaces()),
                      sample_dialogue(test.simulator, policies.front(), users.front())),
          to_json(scores, handcrafted)};
}

Report eval(const Arguments& flags) {
  const Stopwatch stopwatch;
  const std::string& policy = flags.at("policy").text;
  std::optional<RunFolder> folder;
  if (policy != "handcrafted" && policy != "random") {
    std::error_code error;
    if (!std::filesystem::exists(policy, error))
      flags.at("policy").refuse("a run's folder that exists, handcrafted or random");
    folder = RunFolder::open(policy);
  }
  // The baselines take summary actions.
  const Arguments saved =
      folder ? read_config(folder->config()) : Arguments{{"actions", {"actions", "summary"}}};
  const Test test(flags, task_config(flags, saved));

  Report report = folder ? test_run(test, *folder) : test_baseline(test, policy);
  report.json.add("dialogues", test.dialogues).add("device", test.hardware.device.name());
  report.json.add("seconds", stopwatch.seconds());
  return report;
}

}  // namespace

Command eval_command() {
  std::vector<Option> options{
      {.name = "policy",
       .value = "DIR|handcrafted|random",
       .help = "A run's folder, or a baseline",
       .positional = true},
      {"dialogues", "N", fmt::format("Test dialogues of each policy [{}]", kUsualDialogues)},
      {"seed", "S", "Whose test users to meet; each policy's own, or 0, if not given"},
  };
  for (const char* const name : kTaskSettings) {
    options.push_back(setting(name).option);
    options.back().group = "Task (the run's, if not given)";
  }
  options.insert(options.end(), {device_option(), threads_option()});
  return {"eval", "Test a run's policies, or a baseline, on simulated users",
          "Examples:\n"
          "  acerlab eval runs/restaurants-env1-1 --error-rate 0.3\n"
          "  acerlab eval handcrafted --env 3 --dialogues 20000",
          options, eval};
}

}  // namespace acerlab::app
