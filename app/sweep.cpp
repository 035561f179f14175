#include "app/sweep.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "app/pretraining.h"
#include "app/run_folder.h"
#include "app/saved_task.h"
#include "app/self_check.h"
#include "app/training_run.h"
#include "app/warm_start.h"
#include "engine/error.h"
#include "engine/threads.h"

namespace acerlab::app {
namespace {

/// The domain's path, and the other settings of the task.
std::vector<std::vector<std::string>> task_of(const Config& config) {
  std::vector<std::vector<std::string>> values;
  for (const Option& option : task_options()) values.push_back(setting(option.name).get(config));
  return values;
}

/// Seeds of one pack that have come equally far.
struct Party {
  Pack pack;
  std::vector<Trainee> trainees;
};

void add_unfinished(const Pack& pack, const std::filesystem::path& study, std::vector<Party>& parties) {
  std::vector<Trainee> trainees;
  for (const auto& [variant, config] : pack.seats)
    trainees.push_back({config, RunFolder::open(study / variant->folder).of_seed(config.seed)});
  look_up(trainees);
  for (const Trainee& trainee : trainees) {
    trainee.require_consistent();
    if (trainee.finished()) std::filesystem::remove(trainee.folder.checkpoint());
  }
  for (const std::vector<int>& members : parties_of(trainees)) {
    Party& party = parties.emplace_back(Party{{.for_gpu = pack.for_gpu}});
    for (const int i : members) {
      party.pack.seats.push_back(pack.seats[i]);
      party.trainees.push_back(trainees[i]);
    }
  }
}

double work_of(const Pack& pack) { return static_cast<double>(pack.seats.size()) * pack.shared().dialogues; }

/// Progress, in dialogues, that several threads add to.
class Board {
 public:
  Board(double total, bool headed)
      : progress_(0, total, headed ? "success   reward    turns       left" : "") {}

  void add(double dialogues) {
    const std::lock_guard lock(mutex_);
    progress_.advance(done_ += dialogues);
  }

  void finished(const Variant& variant, const Curve& curve) {
    const std::lock_guard lock(mutex_);
    std::string outcome = "diverged";
    if (!curve.diverged) {
      const sim::Score& score = curve.points.back().score;
      outcome = fmt::format("{:6.1f}%   {:6.2f}   {:6.2f}", 100 * score.success, score.reward, score.turns);
    }
    progress_.line(fmt::format("{:25}   {:>8}   {}, seed {}", outcome, progress_.time_left(done_),
                               variant.name, curve.seed));
  }

 private:
  std::mutex mutex_;
  Progress progress_;
  double done_ = 0;
};

void train_party(const Sweep& sweep, const Party& party, Device device, Board& board,
                 const std::function<bool()>& go_on) {
  const Pack& pack = party.pack;
  const Config& config = pack.shared();
  const sim::Simulator& simulator = *sweep.simulators.at(pack.seats.front().variant);
  if (device.is_cuda()) {
    rl::require_fit(device, simulator, config.training, pack.members());
    device = self_check(device, simulator, config.training,
                        {static_cast<int>(pack.seats.size()), config.eval_dialogues});
  }
  const Hardware hardware{device, device.is_cuda() ? sweep.threads : 1};
  rl::Trainer trainer(device, simulator, config.training, pack.members(), hardware.threads);
  if (!party.trainees.front().checkpoint)
    give_head_start(config, simulator.spaces(), pretrainer(config, simulator), trainer);
  TrainingRun run(party.trainees, trainer, hardware);

  int shown = 0;
  const auto advance = [&](int dialogues) {
    board.add(static_cast<double>(pack.seats.size()) * (dialogues - std::exchange(shown, dialogues)));
    return go_on();
  };
  const auto ignore = [](const auto&... /*news*/) {};
  run.train(config.dialogues, sweep.checkpoint_interval, {ignore, advance, ignore});
  if (!run.complete()) return;
  run.finish(TrainingRun::Keep::kResult);
  advance(config.dialogues);
  for (std::size_t i = 0; i < pack.seats.size(); ++i) board.finished(*pack.seats[i].variant, run.curves()[i]);
}

}  // namespace

Simulators load_tasks(const Study& study) {
  std::map<std::vector<std::vector<std::string>>, std::shared_ptr<const sim::Simulator>> by_task;
  Simulators simulators;
  for (const Variant& variant : study.variants) {
    try {
      Config trial = variant.config;
      auto& simulator = by_task[task_of(trial)];
      if (!simulator)
        simulator =
            std::make_shared<sim::Simulator>(sim::load_domain(trial.domain, trial.columns), trial.task);
      simulators[&variant] = simulator;
      trial.pretraining.dialogues = std::min(trial.pretraining.dialogues, 1);
      trial.pretraining.updates = 1;
      rl::Trainer trainer(Device::cpu(), *simulator, trial.training, {trial.members().front()}, 1);
      give_head_start(trial, simulator->spaces(), pretrainer(trial, *simulator), trainer);
    } catch (const InputError& error) {
      throw InputError(fmt::format("in the variant '{}': {}", variant.name, error.what()));
    }
  }
  return simulators;
}

int Sweep::train(const std::vector<Pack>& packs) const {
  std::vector<Party> parties;
  for (const Pack& pack : packs) add_unfinished(pack, folder, parties);
  if (parties.empty()) return 0;
  // Every variant's first seed comes before any second one, so that the pace so far tells the time left.
  std::ranges::stable_sort(parties, {}, [](const Party& party) {
    return party.pack.shared().seed - party.pack.seats.front().variant->config.seed;
  });
  double work = 0;
  int seeds = 0;
  for (const auto& [pack, trainees] : parties) {
    work += work_of(pack);
    seeds += static_cast<int>(pack.seats.size());
  }

  Board board(work, leads);
  std::atomic<bool> failed = false;
  const auto go_on = [&] { return !failed && !stop_wanted(); };
  std::vector<Device> workers = gpus;
  workers.resize(gpus.size() + threads, Device::cpu());
  std::vector<std::atomic<bool>> taken(parties.size());
  parallel_for(static_cast<int>(workers.size()), static_cast<int>(workers.size()), [&](int worker) {
    try {
      for (std::size_t i = 0; i < parties.size() && go_on(); ++i) {
        if (parties[i].pack.for_gpu == workers[worker].is_cuda() && !taken[i].exchange(true))
          train_party(*this, parties[i], workers[worker], board, go_on);
      }
    } catch (const std::exception&) {
      failed = true;
      throw;
    }
  });
  if (stop_wanted()) throw std::runtime_error("stopped and saved; the same command goes on from here");
  return seeds;
}

}  // namespace acerlab::app
