// acerlab eval
#include <fmt/core.h>

#include <optional>

#include "app/commands.h"
#include "app/progress.h"
#include "app/review.h"
#include "app/run_folder.h"
#include "app/saved_task.h"
#include "engine/error.h"

namespace acerlab::app {
namespace {

constexpr int kUsualDialogues = 1000;

Hardware hardware_for(Arguments flags, const Arguments& saved) {
  if (!saved.contains("algo")) return Hardware::choose(flags);
  // An algorithm on the host settles what "auto" means.
  Arguments wanted{{"algo", saved.at("algo")}};
  if (flags.contains("device")) wanted["device"] = flags.at("device");
  flags["device"] = {"--device", configure(wanted).device};
  return Hardware::choose(flags);
}

/// What is to be played, and where.
struct Test : SavedTask {
  Test(const Arguments& flags, const Arguments& saved)
      : SavedTask(flags, saved),
        dialogues(number_or(flags, "dialogues", kTestDialogues, kUsualDialogues)),
        hardware(hardware_for(flags, saved)) {
    if (flags.contains("seed")) seed = flags.at("seed").number<std::int64_t>(kSeeds);
    if (flags.contains("transcripts")) transcripts_path = flags.at("transcripts").text;
  }

  /// Once nothing else can refuse the input.
  void begin() {
    if (transcripts_path) transcripts.emplace(*transcripts_path);
    announce("Task", text());
    announce("Device", hardware.text() + '\n');
  }

  int dialogues;
  Hardware hardware;
  std::optional<std::uint64_t> seed;
  std::optional<std::string> transcripts_path;
  std::optional<TranscriptFile> transcripts;
};

Report test_baseline(Test& test, const std::string& name) {
  test.begin();
  const sim::Baseline baseline = name == "random" ? sim::Baseline::kRandom : sim::Baseline::kHandcrafted;
  const std::uint64_t seed = test.seed.value_or(0);
  sim::Review review;
  const sim::Score score =
      test.simulator.score(baseline, test.dialogues, seed, test.hardware.device, &review);
  for (int dialogue = 0; test.transcripts && dialogue < test.dialogues; ++dialogue)
    test.transcripts->add(seed, seed, dialogue, test.simulator.play(baseline, seed, dialogue));
  Report report{fmt::format("On {}:\n\n{}\n{}\n{}", counted(test.dialogues, "test dialogue"),
                            score_table({{name, score}}), review_text(review),
                            sample_dialogue(test.simulator.play(baseline, seed))),
                to_json(score)};
  add_review(report.json, review);
  return report;
}

Entrants entrants_of(const Test& test, const RunFolder& folder) {
  Entrants entrants{.seeds = folder.seeds()};
  for (const std::uint64_t seed : entrants.seeds) {
    entrants.policies.push_back(rl::Policy::read(folder.policy(seed), test.simulator.spaces()));
    entrants.users.push_back(test.seed.value_or(seed));
    const rl::Policy& first = entrants.policies.front();
    const rl::Policy& last = entrants.policies.back();
    if (last.architecture != first.architecture || (last.arrays == nullptr) != (first.arrays == nullptr)) {
      throw InputError(fmt::format("{} has another network than {}; keep them in separate run folders",
                                   folder.policy(seed).string(),
                                   folder.policy(entrants.seeds.front()).string()));
    }
  }
  return entrants;
}

Report test_run(Test& test, const RunFolder& folder) {
  const Entrants entrants = entrants_of(test, folder);
  test.begin();
  const Reviewed reviewed = review_policies(test.simulator, test.hardware, entrants, test.dialogues,
                                            test.transcripts ? &*test.transcripts : nullptr);
  const Scores& scores = reviewed.scores;
  const sim::Score handcrafted = handcrafted_score(test.simulator, entrants.users, test.dialogues);
  Report report{
      fmt::format("On {}{}:\n\n{}\n{}\n{}", counted(test.dialogues, "test dialogue"),
                  scores.size() > 1 ? " a seed" : "", comparison(scores, {}, handcrafted, test.config.task),
                  review_text(reviewed.review),
                  sample_dialogue(test.simulator, entrants.policies.front(), entrants.users.front())),
      to_json(scores, handcrafted)};
  add_review(report.json, reviewed, test.simulator.spaces());
  return report;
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
  const Arguments saved = folder ? folder->settings() : Arguments{{"actions", {"actions", "summary"}}};
  Test test(flags, saved);

  Report report = during("the evaluation", test.hardware.device,
                         [&] { return folder ? test_run(test, *folder) : test_baseline(test, policy); });
  if (test.transcripts) test.transcripts->close();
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
      {"transcripts", "FILE", "Write every test dialogue there, as JSON Lines"},
  };
  for (const Option& option : task_options()) options.push_back(option);
  options.insert(options.end(), {device_option(), kernels_option(), threads_option()});
  return {"eval", "Test a run's policies, or a baseline, on simulated users",
          "Examples:\n"
          "  acerlab eval runs/restaurants-env1-1 --error-rate 0.3\n"
          "  acerlab eval handcrafted --env 3 --dialogues 20000",
          options, eval};
}

}  // namespace acerlab::app
