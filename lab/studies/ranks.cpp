#include "lab/studies/ranks.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <thread>

#include "lab/settings/setting.h"

#ifdef ACERLAB_MPI
#include <mpi.h>
#endif

namespace acerlab::lab {
namespace {

constexpr char kRefused = 'i';
constexpr char kFailure = 'f';

/// That of the first variable which is set.
std::optional<int> from_environment(std::initializer_list<const char*> names) {
  const auto* name = std::ranges::find_if(names, std::getenv);
  if (name == names.end()) return {};
  return static_cast<int>(std::strtol(std::getenv(*name), nullptr, 10));
}

/// Whether this was started by hand, in the shell of `srun --pty`. Only task 0 of that step has the terminal,
/// and the others' shells have exited, but their variables remain. A further srun inherits SLURM_PTY_PORT, so
/// where MPI could join its tasks, the terminal itself must be there too.
bool is_in_slurms_shell() {
  if (!from_environment({"SLURM_PTY_PORT"}) || from_environment({"OMPI_COMM_WORLD_SIZE"}) ||
      from_environment({"SLURM_PROCID"}).value_or(0) > 0 || from_environment({"SLURM_TASK_PID"}) == getpid())
    return false;
  return !from_environment({"PMI_SIZE", "PMIX_RANK"}) || std::ifstream("/dev/tty").is_open();
}

/// How many the launcher started, if it says. Slurm's comes last, since mpirun may itself be a step of a job.
std::optional<int> launched_count() {
  if (is_in_slurms_shell()) return {};
  return from_environment({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
}

}  // namespace

bool Ranks::launched() {
  return launched_count() || (from_environment({"PMIX_RANK"}) && !is_in_slurms_shell());
}

#ifdef ACERLAB_MPI

namespace {

[[noreturn]] void refuse_strangers() {
  throw InputError(
      "{} tasks were started that MPI does not join, so each would train the whole study; use "
      "srun --mpi=pmix or mpirun, or one task",
      launched_count().value_or(0));
}

/// A rank can start MPI once, and a second try aborts the job. The launcher deletes this mark when it ends.
bool is_first_use() {
  const char* const folder = std::getenv("PMIX_SERVER_TMPDIR");
  const char* const job = std::getenv("PMIX_NAMESPACE");
  if (folder == nullptr || job == nullptr) return true;
  std::error_code error;
  const std::string mark =
      fmt::format("{}/acerlab-{}-{}", folder, job, from_environment({"PMIX_RANK"}).value_or(0));
  return std::filesystem::create_directory(mark, error) || error;
}

std::vector<std::string> gather(MPI_Comm group, const std::string& text) {
  // A rank that is done may wait for hours, and a blocking call would spin.
  MPI_Request arrival = MPI_REQUEST_NULL;
  MPI_Ibarrier(group, &arrival);
  for (int all_here = 0; all_here == 0; MPI_Test(&arrival, &all_here, MPI_STATUS_IGNORE))
    std::this_thread::sleep_for(std::chrono::milliseconds(2));

  int count = 0;
  MPI_Comm_size(group, &count);
  std::vector<std::string> texts(count, text);
  for (int rank = 0; rank < count; ++rank) {
    int length = static_cast<int>(text.size());
    MPI_Bcast(&length, 1, MPI_INT, rank, group);
    texts[rank].resize(length);
    MPI_Bcast(texts[rank].data(), length, MPI_CHAR, rank, group);
  }
  return texts;
}

/// Among those of the group that give the same text.
Ranks::Share share_among(MPI_Comm group, const std::string& text) {
  int own = 0;
  MPI_Comm_rank(group, &own);
  const std::vector<std::string> texts = gather(group, text);
  return {static_cast<int>(std::count(texts.begin(), texts.begin() + own, text)),
          static_cast<int>(std::ranges::count(texts, text))};
}

}  // namespace

struct Ranks::Communicators {
  Communicators() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  }
  Communicators(const Communicators&) = delete;
  Communicators& operator=(const Communicators&) = delete;
  ~Communicators() { MPI_Finalize(); }

  MPI_Comm machine = MPI_COMM_NULL, job = MPI_COMM_NULL;
};

// Outside a launcher MPI would start a daemon of its own, and a single rank has no use for it.
Ranks::Ranks(const std::string& job) {
  if (!launched() || launched_count() == 1) return;
  if (!from_environment({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"})) refuse_strangers();
  if (!is_first_use()) {
    stranded_ = true;
    own_ = from_environment({"PMIX_RANK"}).value_or(0);
    return;
  }
  mpi_ = std::make_unique<Communicators>();
  const std::vector<std::string> jobs = gather(MPI_COMM_WORLD, job);
  if (jobs.size() == 1 && launched_count() > 1) refuse_strangers();
  MPI_Comm_split(MPI_COMM_WORLD, static_cast<int>(std::ranges::find(jobs, job) - jobs.begin()), 0,
                 &mpi_->job);
  MPI_Comm_rank(mpi_->job, &own_);
  MPI_Comm_size(mpi_->job, &count_);
}

Ranks::Share Ranks::share_of(const std::string& resource) const {
  return mpi_ ? share_among(mpi_->machine, resource) : Share{0, 1};
}

std::vector<std::string> Ranks::exchange(const std::string& text) const {
  return mpi_ ? gather(mpi_->job, text) : std::vector{text};
}

#else

struct Ranks::Communicators {};

Ranks::Ranks(const std::string& /*job*/) {
  if (launched_count() > 1)
    throw InputError("this acerlab was built without MPI; run it alone, or use one that `make build` made");
}

Ranks::Share Ranks::share_of(const std::string& /*resource*/) const { return {0, 1}; }

std::vector<std::string> Ranks::exchange(const std::string& text) const { return {text}; }

#endif

Ranks::~Ranks() = default;

void Ranks::together(const std::function<void()>& work) const {
  if (!mpi_) return work();
  std::string outcome;
  try {
    work();
  } catch (const InputError& error) {
    outcome = kRefused + message_of(error);
  } catch (const std::exception& error) {
    outcome = kFailure + std::string(error.what());
  }
  for (const std::string& told : exchange(outcome)) {
    if (told.starts_with(kRefused)) throw InputError(told.substr(1));
    if (told.starts_with(kFailure)) throw std::runtime_error(told.substr(1));
  }
}

}  // namespace acerlab::lab
