#include "app/ranks.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

#include "engine/error.h"

#ifdef ACERLAB_MPI
#include <mpi.h>
#endif

namespace acerlab::app {
namespace {

constexpr char kRefused = 'i';
constexpr char kFailure = 'f';

}  // namespace

#ifdef ACERLAB_MPI

// Outside a launcher, MPI would start a daemon of its own.
Ranks::Ranks()
    : launched_(
          std::ranges::any_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMIX_RANK"}, std::getenv)) {
  if (!launched_) return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &own_);
  MPI_Comm_size(MPI_COMM_WORLD, &count_);
  MPI_Comm here = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &here);
  MPI_Comm_rank(here, &own_here_);
  MPI_Comm_size(here, &count_here_);
  MPI_Comm_free(&here);
}

Ranks::~Ranks() {
  if (launched_) MPI_Finalize();
}

std::vector<std::string> Ranks::exchange(const std::string& text) const {
  if (!launched_) return {text};
  // A rank that is done may wait for hours, and a blocking call would spin.
  MPI_Request arrival = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &arrival);
  for (int all_here = 0; all_here == 0; MPI_Test(&arrival, &all_here, MPI_STATUS_IGNORE))
    std::this_thread::sleep_for(std::chrono::milliseconds(2));

  std::vector<std::string> texts(count_, text);
  for (int rank = 0; rank < count_; ++rank) {
    int length = static_cast<int>(text.size());
    MPI_Bcast(&length, 1, MPI_INT, rank, MPI_COMM_WORLD);
    texts[rank].resize(length);
    MPI_Bcast(texts[rank].data(), length, MPI_CHAR, rank, MPI_COMM_WORLD);
  }
  return texts;
}

#else

Ranks::Ranks() {
  for (const char* const name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* const size = std::getenv(name); size != nullptr && std::atoi(size) > 1)
      throw InputError("this acerlab was built without MPI; run it alone, or use one that `make build` made");
  }
}

Ranks::~Ranks() = default;

std::vector<std::string> Ranks::exchange(const std::string& text) const { return {text}; }

#endif

void Ranks::together(const std::function<void()>& work) const {
  if (!launched_) return work();
  std::string outcome;
  try {
    work();
  } catch (const InputError& error) {
    outcome = kRefused + std::string(error.what());
  } catch (const std::exception& error) {
    outcome = kFailure + std::string(error.what());
  }
  for (const std::string& told : exchange(outcome)) {
    if (told.starts_with(kRefused)) throw InputError(told.substr(1));
    if (told.starts_with(kFailure)) throw std::runtime_error(told.substr(1));
  }
}

}  // namespace acerlab::app
