#include "lab/studies/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "lab/runs/training_loop.h"
#include "lab/settings/fingerprint.h"
#include "lab/studies/populations.h"
#include "lab/studies/ranks.h"
#include "lab/studies/study_folder.h"
#include "lab/tasks/gymnasium.h"

namespace acerlab::lab {
namespace {

constexpr int kDefaultPopulation = 256;

Options study_settings() {
  Options options;
  for (const Setting& setting : all_settings()) {
    if (std::ranges::count(hardware_options(), setting.name, &Option::name) > 0 ||
        setting.name == kWorldDigest)
      continue;
    options.push_back({setting.name, setting.placeholder, setting.help, setting.type, "", setting.takes_list,
                       "Settings, which override the file's", setting.alias});
  }
  return options;
}

/// MPI ranks that see the same cores or GPUs divide them up. A launcher may already have given each its own.
struct Shares {
  Shares(const Ranks& ranks, const Settings& given)
      : cores(ranks.share_of(fmt::to_string(fmt::join(own_cores(), ",")))) {
    const bool on_cpu = given.contains("device") && canonical(given.at("device").text()) == "cpu";
    std::string seen;
    for (int index = 0; !on_cpu && index < Device::gpus(); ++index) seen += Device::cuda(index).identity();
    gpus = ranks.share_of(seen);
  }

  Ranks::Share cores, gpus{};
};

/// Assigns this MPI rank's share of the threads and GPUs to `workers`, unless the settings override it.
Hardware take_hardware(Workers& workers, const Settings& given, const Shares& shares,
                       const ExpectedTime& expected) {
  const Config asked = configure(only(given, hardware_options()));
  Hardware hardware = Hardware::choose(asked, shares.gpus.own, expected);
  workers.threads = asked.threads ? hardware.threads : std::max(hardware.threads / shares.cores.count, 1);
  if (!hardware.device.is_cuda()) return hardware;
  workers.gpus = {hardware.device};
  if (asked.device.starts_with("cuda:")) return hardware;
  for (int index = hardware.device.index() + shares.gpus.count; index < Device::gpus();
       index += shares.gpus.count) {
    if (const Device gpu = Device::cuda(index); gpu.unsupported_reason().empty())
      workers.gpus.push_back(gpu.with_kernels(hardware.device.kernels()));
  }
  return hardware;
}

void note_launcher(const Ranks& ranks, const Callbacks& callbacks) {
  if (ranks.mpi_already_used())
    callbacks.announce(
        "Note",
        "MPI starts only once in a launcher's step, so one rank trains this study; give each sweep its "
        "own mpirun or srun");
  const std::size_t own = own_cores().size();
  if (const std::size_t all = std::thread::hardware_concurrency(); Ranks::launched() && own < all)
    callbacks.announce("Note",
                       fmt::format("this rank is bound to {} of {} cores; if others are idle, give mpirun "
                                   "--bind-to none, or srun --cpus-per-task",
                                   own, all));
}

std::string describe_hardware(const Workers& workers, Hardware hardware, const Ranks& ranks) {
  hardware.threads = workers.threads;
  std::string text = workers.gpus.size() > 1
                         ? fmt::format("{} ({})", counted(workers.gpus.size(), "GPU"), hardware.model())
                         : hardware.text();
  return ranks.count() > 1 ? fmt::format("{}; the first of {} ranks", text, ranks.count()) : text;
}

std::optional<Sweep> sweep_on(const Ranks& ranks, const std::filesystem::path& file, const Settings& given,
                              const Callbacks& callbacks, const Environments& environments) {
  Sweep result{.folder = folder_for(file, given)};
  // A callback or an environment may change the working directory.
  const std::filesystem::path folder = absolute(result.folder);
  Study& study = result.study;
  Workers workers{.leads = ranks.is_first()};
  Hardware hardware;
  std::vector<SeedGroup> populations;
  const Shares shares(ranks, given);
  ranks.together([&] {
    study = Study::read(file, only(given, study_settings()), environments, folder,
                        callbacks.announcer("Compile"));
    // A task that plays segments has its own defaults for the device and the number of threads.
    const Variant& first = study.variants.front();
    Settings asked = given;
    if (first.config.plays_segments()) asked.try_emplace("device", first.config.device);
    if (first.config.threads) asked.try_emplace("threads", first.config.threads);
    workers.stop = number_or(given, "stop-after", kCount, workers.stop);
    workers.checkpoint_interval = checkpoint_seconds(given);
    try_learners(study);
    populations =
        populations_of(study, folder, number_or(given, "population", kLearnerCounts, kDefaultPopulation));
    // Several ranks must all choose the same kind of device, so they ignore the CPU time estimate.
    hardware = take_hardware(workers, asked, shares,
                             ranks.count() == 1 ? expected_time(study, populations) : ExpectedTime());
    if (workers.gpus.empty()) populations = populations_of(study, folder, 1);
  });
  const std::vector<std::string> kinds = ranks.exchange(workers.gpus.empty() ? "cpu" : "cuda");
  if (std::ranges::count(kinds, kinds.front()) != ranks.count())
    throw InputError("only some of the ranks have a GPU; give --device cpu, or use machines of one kind");

  callbacks.on_start();
  std::optional<FolderLock> lock;
  ranks.together([&] {
    if (!ranks.is_first()) return;
    lock = set_up_study(folder, study);
    lock->share();
    if (!lock->warning.empty()) callbacks.announce("Warning", lock->warning);
    callbacks.announce("Study",
                       fmt::format("{}: {} in {}", study.title, counted(study.variants.size(), "variant"),
                                   counted(populations.size(), "population")));
    callbacks.announce("Device", describe_hardware(workers, hardware, ranks));
    callbacks.announce("Folder", result.folder.string());
    callbacks.announce("Note", describe_probe(study.probe_steps));
    hardware.warn_of_driver_compile(callbacks);
    note_launcher(ranks, callbacks);
  });

  Workers::Estimate done{};
  ranks.together([&] {
    if (!lock) lock = FolderLock::join(folder);
    std::vector<SeedGroup> own;
    for (std::size_t i = ranks.own(); i < populations.size(); i += ranks.count())
      own.push_back(populations[i]);
    if (is_on(given, "estimate")) {
      done = workers.estimate(study, own, callbacks);
    } else {
      done.trained = workers.train(study, own, callbacks);
    }
  });
  for (const std::string& count : ranks.exchange(std::to_string(done.trained)))
    result.trained += std::stoi(count);
  for (const std::string& seconds : ranks.exchange(std::to_string(done.seconds_left)))
    result.seconds_left = std::max(result.seconds_left, std::stod(seconds));
  if (!ranks.is_first()) return {};
  if (result.seconds_left > 0)
    callbacks.announce("Left",
                       fmt::format("about {} for the other seeds", duration_text(result.seconds_left)));
  for (const Variant& variant : study.variants)
    RunFolder(folder / variant.folder)
        .write_metrics(result.curves.emplace_back(results_of(folder, variant, given.contains("stop-after"))));
  if (std::error_code error; !equivalent(result.folder, folder, error)) result.folder = folder;
  return result;
}

}  // namespace

std::filesystem::path folder_for(const std::filesystem::path& file, const Settings& given) {
  if (given.contains("out")) return given.at("out").text();
  std::filesystem::path folder = "runs" / file.stem();
  for (const char* const task : {"domain", "world"}) {
    if (given.contains(task)) folder += '-' + std::filesystem::path(given.at(task).text()).stem().string();
  }
  return folder;
}

Options sweep_options() {
  return Options{{"out", "DIR", "The study's folder; what is finished there is skipped", Type::kText,
                  "runs/STUDY"},
                 {"population", "L", "The most seeds that train together on a GPU", Type::kInteger,
                  std::to_string(kDefaultPopulation)},
                 {"estimate", "",
                  "Train only each variant's next population, and say how long the rest will take"},
                 {"stop-after", "N", "Checkpoint each seed after N of its dialogues or steps, and stop",
                  Type::kInteger},
                 checkpoint_option()} +
         hardware_options() + study_settings();
}

std::optional<Sweep> sweep(const std::filesystem::path& file, const Settings& settings,
                           const Callbacks& callbacks, const Environments& environments) {
  const Settings given = checked(settings, sweep_options(), "sweep");
  const Ranks ranks(folder_for(file, given));
  if (ranks.mpi_already_used() && !ranks.is_first()) return {};
  try {
    return sweep_on(ranks, file, given, callbacks, environments);
  } catch (const std::exception&) {
    if (ranks.is_first()) throw;
    return {};
  }
}

}  // namespace acerlab::lab
