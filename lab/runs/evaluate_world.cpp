#include "lab/runs/evaluate_world.h"

#include "kernels/cpu/threads.h"
#include "lab/runs/expected_time.h"
#include "lab/tasks/world.h"

namespace acerlab::lab {
namespace {

constexpr int kDefaultEpisodes = 100;

}  // namespace

Options world_evaluation_options() {
  const Options own{
      {"episodes", "N", "Test episodes of each policy on a world", Type::kInteger,
       std::to_string(kDefaultEpisodes)},
      {"seed", "S", "Whose test episodes to play; each policy's own if not given", Type::kInteger}};
  return own + world_options() + hardware_options();
}

WorldEvaluation evaluate_on_world(const std::vector<SavedPolicy>& policies, const Settings& settings,
                                  const Callbacks& callbacks) {
  Settings given = checked(settings, world_evaluation_options(), "evaluate");
  if (!given.contains("world")) throw InputError("a header is code, so name it yourself, as --world FILE.h");
  const int episodes = number_or(given, "episodes", kTestEpisodes, kDefaultEpisodes);
  const World world = World::compile(given, callbacks.announcer("Compile"));
  inherit_constants(given, policies.at(0).settings);
  const worlds::Environment environment = world.environment(given);
  callbacks.announce("Task", describe(environment));

  std::vector<rl::Policy> laid_out;
  std::vector<std::uint64_t> own_seeds, seeds;
  for (const SavedPolicy& policy : policies) {
    laid_out.push_back(policy.laid_out(environment.spaces()));
    own_seeds.push_back(policy.seed);
    seeds.push_back(number_or<std::int64_t>(given, "seed", kSeeds, policy.seed));
  }
  Settings hardware = world.hardware(given);
  hardware.merge(only(given, hardware_options()));
  const int count = static_cast<int>(policies.size());
  WorldEvaluation test{Hardware::choose(configure(hardware), 0, expected_testing_time(count, episodes))};

  const Device device = test.hardware.device;
  const int together = device.is_cuda() ? count : 1;
  std::vector<rl::Evaluation> found(count);
  kernels::cpu::parallel_for(count / together, test.hardware.threads, [&](int first) {
    if (callbacks.should_stop()) throw std::runtime_error("the evaluation was stopped");
    const auto share = [&](const auto& all) {
      return std::vector(all.begin() + first, all.begin() + first + together);
    };
    with_fault_context("the evaluation", device, [&] {
      std::ranges::move(rl::evaluate(device, environment, share(laid_out), share(seeds), episodes),
                        found.begin() + first);
    });
  });
  test.scores = scores_of(own_seeds, found);
  for (rl::Evaluation& one : found) test.episodes.push_back(std::move(one.episodes));
  return test;
}

}  // namespace acerlab::lab
