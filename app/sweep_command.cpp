// acerlab sweep
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "app/commands.h"
#include "app/ranks.h"
#include "app/study_folder.h"
#include "app/sweep.h"
#include "app/training_run.h"
#include "engine/error.h"

namespace acerlab::app {
namespace {

namespace fs = std::filesystem;

constexpr int kUsualPopulation = 256;

bool is_study_setting(const Setting& setting) {
  const Option& option = setting.option;
  return option.group != kGymnasiumGroup && option.name != "device" && option.name != "kernels" &&
         option.name != "threads";
}

Arguments settings_among(const Arguments& flags) {
  Arguments found;
  for (const Setting& setting : settings()) {
    if (is_study_setting(setting) && flags.contains(setting.option.name))
      found.insert(*flags.find(setting.option.name));
  }
  return found;
}

fs::path folder_for(const Arguments& flags) {
  if (flags.contains("out")) return flags.at("out").text;
  std::string name = fs::path(flags.at("study").text).stem();
  if (flags.contains("domain")) name += '-' + fs::path(flags.at("domain").text).stem().string();
  return fs::path("runs") / name;
}

/// The ranks that see the same cores, or the same GPUs, share them out. A launcher may have given each its
/// own.
struct Shares {
  Shares(const Ranks& ranks, const Arguments& flags)
      : cores(ranks.share_of(fmt::to_string(fmt::join(own_cores(), ",")))) {
    const bool on_cpu = flags.contains("device") && canonical(flags.at("device").text) == "cpu";
    std::string seen;
    for (int index = 0; !on_cpu && index < Device::gpus(); ++index) seen += Device::cuda(index).identity();
    gpus = ranks.share_of(seen);
  }

  Ranks::Share cores, gpus{};
};

/// This rank's share, unless the flags say otherwise.
Hardware take_hardware(Sweep& sweep, const Arguments& flags, const Shares& shares) {
  Hardware hardware = Hardware::choose(flags, shares.gpus.own);
  sweep.threads =
      flags.contains("threads") ? hardware.threads : std::max(hardware.threads / shares.cores.count, 1);
  if (!hardware.device.is_cuda()) return hardware;
  sweep.gpus = {hardware.device};
  if (flags.contains("device") && read_device(flags.at("device")).starts_with("cuda:")) return hardware;
  for (int index = hardware.device.index() + shares.gpus.count; index < Device::gpus();
       index += shares.gpus.count) {
    if (const Device gpu = Device::cuda(index); gpu.obstacle().empty())
      sweep.gpus.push_back(gpu.with_kernels(hardware.device.kernels()));
  }
  return hardware;
}

void note_launcher(const Ranks& ranks) {
  if (ranks.stranded())
    announce("Note",
             "MPI starts only once in a launcher's step, so one rank trains this study; give each sweep its "
             "own mpirun or srun");
  const std::size_t own = own_cores().size();
  if (const std::size_t all = std::thread::hardware_concurrency(); Ranks::launched() && own < all) {
    announce("Note", fmt::format("this rank is bound to {} of {} cores; if others are idle, give mpirun "
                                 "--bind-to none, or srun --cpus-per-task",
                                 own, all));
  }
}

std::string describe_hardware(const Sweep& sweep, Hardware hardware, const Ranks& ranks) {
  hardware.threads = sweep.threads;
  std::string text = sweep.gpus.size() > 1
                         ? fmt::format("{} ({})", counted(sweep.gpus.size(), "GPU"), hardware.model())
                         : hardware.text();
  return ranks.count() > 1 ? fmt::format("{}; the first of {} ranks", text, ranks.count()) : text;
}

/// Gathers each variant's metrics.csv from its seeds' results.
Report gather_results(const Study& study, const fs::path& folder) {
  std::vector<ScoreRow> rows;
  std::vector<Json> variants;
  for (const Variant& variant : study.variants) {
    const std::vector<Curve> curves = results_of(folder, variant);
    RunFolder::open(folder / variant.folder).write_metrics(curves);
    Scores scores;
    std::vector<std::uint64_t> diverged;
    std::vector<Json> seeds;
    for (const Curve& curve : curves) {
      if (curve.diverged) {
        diverged.push_back(curve.seed);
      } else {
        scores.push_back({curve.seed, curve.points.back().score});
      }
      seeds.push_back(to_json(curve.diverged ? mean({}) : scores.back().score)
                          .add("seed", static_cast<std::int64_t>(curve.seed))
                          .add("diverged", curve.diverged));
    }
    rows.push_back({variant.name, mean(scores),
                    diverged.empty() ? "" : fmt::format("diverged: seed {}", fmt::join(diverged, ", "))});
    variants.push_back(
        to_json(mean(scores)).add("name", variant.name).add("folder", variant.folder).add("seeds", seeds));
  }
  return {fmt::format("At the last snapshot, over the seeds that reached it:\n\n{}\nFor curves and "
                      "intervals: acerlab report {}\n",
                      score_table(rows), shell_word(folder.string())),
          {{{"variants", variants}, {"out", folder.string()}}}};
}

Report sweep_with(const Ranks& ranks, const Arguments& flags) {
  const Stopwatch stopwatch;
  Study study;
  Sweep sweep{.folder = folder_for(flags), .leads = ranks.is_first()};
  Hardware hardware;
  std::vector<Pack> packs;
  const Shares shares(ranks, flags);
  ranks.together([&] {
    study = Study::read(flags.at("study").text, settings_among(flags));
    keep_domain_rules(sweep.folder, study);
    hardware = take_hardware(sweep, flags, shares);
    sweep.checkpoint_interval = checkpoint_seconds(flags);
    sweep.simulators = load_tasks(study);
    const int population = number_or(flags, "population", kLearnerCounts, kUsualPopulation);
    packs = pack(study, sweep.gpus.empty() ? 0 : population);
  });
  const std::vector<std::string> kinds = ranks.exchange(sweep.gpus.empty() ? "cpu" : "cuda");
  if (std::ranges::count(kinds, kinds.front()) != ranks.count())
    throw InputError("only some of the ranks have a GPU; give --device cpu, or use machines of one kind");

  listen_for_stop();
  std::optional<FolderLock> lock;
  ranks.together([&] {
    if (!ranks.is_first()) return;
    lock = set_up_study(sweep.folder, study);
    lock->share();
    announce("Study", fmt::format("{}: {} in {}", study.title, counted(study.variants.size(), "variant"),
                                  counted(packs.size(), "population")));
    announce("Device", describe_hardware(sweep, hardware, ranks));
    announce("Folder", sweep.folder.string());
    note_launcher(ranks);
  });

  int trained = 0;
  ranks.together([&] {
    if (!lock) lock = FolderLock::join(sweep.folder);
    std::vector<Pack> own;
    for (std::size_t i = ranks.own(); i < packs.size(); i += ranks.count()) own.push_back(packs[i]);
    trained = sweep.train(own);
  });
  for (const std::string& count : ranks.exchange(std::to_string(std::exchange(trained, 0))))
    trained += std::stoi(count);
  if (!ranks.is_first()) return {};
  Report report = gather_results(study, sweep.folder);
  report.json.add("trained", trained).add("seconds", stopwatch.seconds());
  return report;
}

// The first rank speaks for all. Were another to fail first, mpirun would kill it before it had.
Report sweep(const Arguments& flags) {
  const Ranks ranks(folder_for(flags));
  if (ranks.stranded() && !ranks.is_first()) return {};
  try {
    return sweep_with(ranks, flags);
  } catch (const std::exception&) {
    if (ranks.is_first()) throw;
    return {};
  }
}

}  // namespace

Command sweep_command() {
  std::vector<Option> options{
      {.name = "study",
       .value = "STUDY.toml",
       .help = "Settings, a [grid] and [[variant]]s",
       .positional = true},
      {"out", "DIR", "The study's folder; what is finished there is skipped [runs/STUDY]"},
      {"population", "L", fmt::format("The most seeds that train together on a GPU [{}]", kUsualPopulation)},
      checkpoint_option(),
      device_option(),
      kernels_option(),
      threads_option(),
  };
  for (const Setting& setting : settings()) {
    if (is_study_setting(setting))
      options.emplace_back(setting.option).group = "Settings, which beat the file's";
  }
  return {"sweep", "Train a study: a grid of settings and seeds, over threads, GPUs and machines",
          "Examples:\n"
          "  acerlab sweep experiments/truncation.toml\n"
          "  mpirun -n 8 acerlab sweep experiments/rivals.toml --domain CamRestaurants-rules.json",
          options, sweep};
}

}  // namespace acerlab::app
