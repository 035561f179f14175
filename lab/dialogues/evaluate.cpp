#include "lab/runs/evaluate.h"

#include <algorithm>
#include <atomic>

#include "kernels/cpu/threads.h"
#include "lab/runs/expected_time.h"
#include "lab/runs/run_folder.h"
#include "lab/tasks/transcripts.h"
#include "rl/agent.h"

namespace acerlab::lab {
namespace {

constexpr int kDefaultDialogues = 1000;

void stop_if_asked(const Callbacks& callbacks) {
  if (callbacks.should_stop()) throw std::runtime_error("the evaluation was stopped");
}

/// Returns an Evaluation with its task, hardware, dialogue count and user seeds set, but no results yet.
Evaluation prepare(const Settings& saved, const Settings& given, std::vector<std::uint64_t> seeds,
                   const std::vector<sim::Domain>& domains = {}) {
  Settings hardware = only(given, hardware_options());
  if (saved.contains("algo")) hardware["algo"] = saved.at("algo");  // some algorithms run only on the CPU
  for (std::uint64_t& seed : seeds) seed = number_or<std::int64_t>(given, "seed", kSeeds, seed);
  const int dialogues = number_or(given, "dialogues", kTestEpisodes, kDefaultDialogues);
  return {.task = std::make_shared<const DialogueTask>(DialogueTask::of_run(saved, given, domains)),
          .hardware = Hardware::choose(configure(hardware), 0,
                                       expected_testing_time(static_cast<int>(seeds.size()), dialogues)),
          .dialogues = dialogues,
          .users = seeds};
}

/// Calls `play` with the transcript file, or null. All input must be validated before this is called.
template <class Play>
void play_logged(const Evaluation& test, const Settings& given, const Callbacks& callbacks, Play play) {
  std::optional<TranscriptFile> transcripts;
  callbacks.on_start();
  if (given.contains("transcripts")) transcripts.emplace(given.at("transcripts").text());
  callbacks.announce("Task", test.task->description());
  callbacks.announce("Device", test.hardware.text() + '\n');
  test.hardware.warn_of_driver_compile(callbacks);
  with_fault_context("the evaluation", test.hardware.device,
                     [&] { play(transcripts ? &*transcripts : nullptr); });
  if (transcripts) transcripts->close();
}

Evaluation test_baseline(sim::Baseline baseline, const Settings& given, const Callbacks& callbacks) {
  if (is_on(given, "best")) throw InputError("a baseline has no snapshots; leave out --best");
  Evaluation test = prepare({{"actions", "summary"}}, given, {0});
  play_logged(test, given, callbacks, [&](TranscriptFile* transcripts) {
    const sim::Simulator& simulator = test.task->simulator;
    const std::uint64_t seed = test.users.front();
    std::vector<Score>& each = test.episodes.emplace_back();
    test.scores = {{seed, simulator.score(baseline, test.dialogues, seed, test.hardware.device, &test.review,
                                          [&](std::span<const sim::Result> batch) {
                                            for (const sim::Result& result : batch)
                                              each.push_back(sim::score_of(result));
                                            stop_if_asked(callbacks);
                                          })}};
    for (int dialogue = 0; transcripts != nullptr && dialogue < test.dialogues; ++dialogue) {
      stop_if_asked(callbacks);
      transcripts->add(seed, seed, dialogue, simulator.play(baseline, seed, dialogue));
    }
    test.sample = simulator.play(baseline, seed);
  });
  return test;
}

std::vector<rl::Policy> read_policies(const RunFolder& folder, const std::vector<std::uint64_t>& seeds,
                                      bool best, const rl::Spaces& spaces) {
  std::vector<rl::Policy> policies;
  for (const std::uint64_t seed : seeds) {
    const rl::Policy& last = policies.emplace_back(rl::Policy::read(folder.policy(seed, best), spaces));
    const rl::Policy& first = policies.front();
    if (last.architecture == first.architecture && (last.arrays == nullptr) == (first.arrays == nullptr))
      continue;
    throw InputError("{} has another network than {}; keep them in separate run folders",
                     folder.policy(seed).string(), folder.policy(seeds.front()).string());
  }
  return policies;
}

// The failure statistics and the transcripts replay exactly the actions that were scored. A GPU evaluates all
// policies at once, and the CPU one per thread. Transcripts force a single thread, to keep their order.
void play_policies(Evaluation& test, const std::vector<rl::Policy>& policies,
                   const std::vector<std::uint64_t>& seeds, TranscriptFile* transcripts,
                   const Callbacks& callbacks) {
  const sim::Simulator& simulator = test.task->simulator;
  const int count = static_cast<int>(policies.size());
  const int together = test.hardware.device.is_cuda() ? count : 1;
  std::vector<rl::Evaluation> evaluations(count);
  std::vector<sim::Review> reviews(count);
  std::vector<std::atomic<std::int64_t>> taken(simulator.spaces().summary_actions.size());
  kernels::cpu::parallel_for(
      count / together, transcripts != nullptr ? 1 : test.hardware.threads, [&](int first) {
        const auto share = [&](const auto& all) {
          return std::vector(all.begin() + first, all.begin() + first + together);
        };
        const auto replay = [&](int learner, int dialogue, std::span<const rl::Action> actions) {
          constexpr int kStopCheckInterval = 256;
          if (dialogue % kStopCheckInterval == 0) stop_if_asked(callbacks);
          const int i = first + learner;
          reviews[i].add(simulator.replay(actions, test.users[i], dialogue));
          for (const rl::Action action : actions) ++taken[action.summary];
          if (transcripts == nullptr) return;
          const auto script = [&, turn = 0](auto /*belief*/, auto /*mask*/) mutable {
            return actions[turn++];
          };
          transcripts->add(seeds[i], test.users[i], dialogue,
                           simulator.play(script, test.users[i], dialogue));
        };
        std::ranges::copy(rl::evaluate(test.hardware.device, simulator, share(policies), share(test.users),
                                       test.dialogues, replay),
                          evaluations.begin() + first);
      });
  test.scores = scores_of(seeds, evaluations);
  for (rl::Evaluation& one : evaluations) test.episodes.push_back(std::move(one.episodes));
  test.taken = {taken.begin(), taken.end()};
  for (const sim::Review& one : reviews) test.review.add(one);
  rl::Agent agent(policies.front());
  test.sample = simulator.play(
      [&](auto belief, auto mask) {
        const rl::Action action = agent.act(belief, mask);
        agent.observe(belief);
        return action;
      },
      test.users.front());
}

Evaluation test_seeds(Evaluation test, const std::vector<rl::Policy>& policies,
                      const std::vector<std::uint64_t>& seeds, const Settings& given,
                      const Callbacks& callbacks) {
  play_logged(test, given, callbacks, [&](TranscriptFile* transcripts) {
    play_policies(test, policies, seeds, transcripts, callbacks);
  });
  return test;
}

}  // namespace

Options evaluation_options() {
  Options task = dialogue_options();
  for (Option& option : task) {
    option.heading = "Task (the run's, if not given)";
    option.default_text.clear();
  }
  const Options own{
      {"dialogues", "N", "Test dialogues of each policy", Type::kInteger, std::to_string(kDefaultDialogues)},
      {"seed", "S", "Whose test users to meet; each policy's own, or 0, if not given", Type::kInteger},
      best_option(),
      {"transcripts", "FILE", "Write every test dialogue there, as JSON Lines"}};
  return own + task + hardware_options();
}

Evaluation evaluate(const std::string& policy, const Settings& settings, const Callbacks& callbacks) {
  const Settings given = checked(settings, evaluation_options(), "evaluate");
  if (policy == "handcrafted") return test_baseline(sim::Baseline::kHandcrafted, given, callbacks);
  if (policy == "random") return test_baseline(sim::Baseline::kRandom, given, callbacks);
  if (std::error_code error; !std::filesystem::exists(policy, error) && policy != kGeneralPolicy)
    Value(policy).from("policy").refuse("a run's folder that exists, general, handcrafted or random");
  const RunFolder folder = RunFolder::open(policy);
  const Settings saved = folder.settings();
  require_kind(kDialogueTask, saved);
  const Coverage coverage = Coverage::of(folder);
  Evaluation test = prepare(saved, given, coverage.seeds);
  test.coverage = coverage;
  test.differences = differences(configure(saved), coverage.seeds);
  const auto policies =
      read_policies(folder, coverage.seeds, is_on(given, "best"), test.task->simulator.spaces());
  return test_seeds(test, policies, coverage.seeds, given, callbacks);
}

Evaluation evaluate_policies(const std::vector<SavedPolicy>& policies, const Settings& settings,
                             const Callbacks& callbacks) {
  const Settings given = checked(settings, evaluation_options(), "evaluate");
  if (given.contains("best"))
    throw InputError("a policy that has been loaded has no other snapshots; give best when you load it");
  std::vector<std::uint64_t> seeds;
  for (const SavedPolicy& policy : policies) seeds.push_back(policy.seed);
  const Evaluation test = prepare(policies.at(0).settings, given, seeds, policies.front().domains);
  std::vector<rl::Policy> laid_out;
  for (const SavedPolicy& policy : policies)
    laid_out.push_back(policy.laid_out(test.task->simulator.spaces()));
  return test_seeds(test, laid_out, seeds, given, callbacks);
}

Evaluation review(const Run& run) {
  const auto task = std::dynamic_pointer_cast<const DialogueTask>(run.task);
  if (!task) throw InputError("only a run on dialogues can be reviewed");
  std::vector<std::uint64_t> seeds = run.config.seeds();
  std::erase_if(seeds, [&](std::uint64_t seed) { return std::ranges::count(run.diverged, seed) > 0; });
  return test_seeds({task, run.hardware, run.config.eval_episodes, {}, seeds},
                    read_policies(RunFolder(run.folder), seeds, false, task->simulator.spaces()), seeds, {},
                    {});
}

}  // namespace acerlab::lab
