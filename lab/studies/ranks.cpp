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

/// Returns the integer value of the first of these environment variables that is set.
std::optional<int> from_environment(std::initializer_list<const char*> names) {
  const auto* name = std::ranges::find_if(names, std::getenv);
  if (name == names.end()) return {};
  return static_cast<int>(std::strtol(std::getenv(*name), nullptr, 10));
}

/// Returns whether this process was started by hand in an `srun --pty` shell. There Slurm's variables still
/// describe several tasks, although only task 0 is alive. A nested srun inherits SLURM_PTY_PORT, so if MPI
/// could connect the tasks, this also requires a controlling terminal.
bool is_in_slurms_shell() {
  if (!from_environment({"SLURM_PTY_PORT"}) || from_environment({"OMPI_COMM_WORLD_SIZE"}) ||
      from_environment({"SLURM_PROCID"}).value_or(0) > 0 || from_environment({"SLURM_TASK_PID"}) == getpid())
    return false;
  return !from_environment({"PMI_SIZE", "PMIX_RANK"}) || std::ifstream("/dev/tty").is_open();
}

/// Returns the launcher's process count, if known. Slurm's is tried last, as mpirun may run inside Slurm.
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

[[noreturn]] void refuse_unconnected_tasks() {
  throw InputError(
      "{} tasks were started that MPI does not join, so each would train the whole study; use "
      "srun --mpi=pmix or mpirun, or one task",
      launched_count().value_or(0));
}

/// Returns false if this rank has initialised MPI before, since a second attempt aborts the job. It leaves a
/// marker in the launcher's temporary folder, which the launcher deletes on exit.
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
  // Poll with sleeps, because a finished rank may wait for hours and a blocking MPI call would busy-wait.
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

/// Returns this rank's index among, and the number of, the ranks in `group` that pass the same text.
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

// Skips MPI for a single process, which does not need it. Without a launcher, MPI would spawn a daemon.
Ranks::Ranks(const std::string& job) {
  if (!launched() || launched_count() == 1) return;
  if (!from_environment({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"})) refuse_unconnected_tasks();
  if (!is_first_use()) {
    mpi_already_used_ = true;
    own_ = from_environment({"PMIX_RANK"}).value_or(0);
    return;
  }
  mpi_ = std::make_unique<Communicators>();
  const std::vector<std::string> jobs = gather(MPI_COMM_WORLD, job);
  if (jobs.size() == 1 && launched_count() > 1) refuse_unconnected_tasks();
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
