#include "worlds/episodes.h"

#include <fmt/core.h>

#include "engine/check.h"
#include "engine/error.h"
#include "engine/recording.h"
#include "engine/safetensors.h"
#include "engine/views.h"
#include "kernels/rollout.h"

namespace acerlab::worlds {
namespace {

using kernels::Stream;
using kernels::Work;
using rl::Purpose;

std::string describe(const Program& program, const Progress& progress) {
  const int index = progress.fault_index;
  switch (progress.fault) {
    case Fault::kIndex:
      return fmt::format("it set entry {} of an observation, and kObservations is {}", index,
                         program.observations);
    case Fault::kForbidden:
      return fmt::format("it forbade action {}, and kActions is {}", index, program.actions);
    case Fault::kObservation: return fmt::format("entry {} of its observation is not finite", index);
    case Fault::kTooManyNonzero:
      return fmt::format("its observation has more nonzero entries than kMostNonzero, {}",
                         program.most_nonzero);
    case Fault::kNoAction: return "it forbade every action";
    case Fault::kReward: return "its reward is not finite";
    default: return "it failed earlier";
  }
}

[[noreturn]] void refuse(const Program& program, const Progress& progress, Purpose purpose,
                         std::uint64_t seed, const std::string& what) {
  throw InputError("in {}, at {} of {} episode {} of seed {}: {}", program.name,
                   progress.steps == 0 ? "the reset" : fmt::format("step {}", progress.steps),
                   purpose == Purpose::kTraining     ? "training"
                   : purpose == Purpose::kEvaluation ? "test"
                                                     : "random",
                   progress.episode, seed, what);
}

struct MoveWorlds {
  static constexpr const char* kName = "move_worlds";

  void on_cpu() const {
    try {
      program->move(move);
    } catch (const std::exception& error) {
      const Batch& batch = move.batch;
      for (int learner = 0; learner < batch.progress.learners; ++learner) {
        for (const Progress& progress : std::span(batch.progress.row(learner, 0), batch.progress.rows)) {
          if (progress.fault == Fault::kOther)
            refuse(*program, progress, batch.purpose, batch.seeds(learner), error.what());
        }
      }
      throw InputError("{} threw an exception: {}; --check-world names the step", program->name,
                       error.what());
    }
  }
  void on_cuda(Stream stream) const { program->move_on_cuda(stream, move); }

  /// Counts only bytes, since a world's arithmetic is unknown.
  Work work(auto& meter) const { return {0, 2 * meter.bytes(move.batch.states) + move.next.bytes(meter)}; }

  const Program* program;
  Move move;
};

struct PlayWorlds {
  static constexpr const char* kName = "play_worlds";

  static void on_cpu() { throw std::logic_error("play_worlds: the CPU plays turn by turn"); }
  void on_cuda(Stream stream) const { program->roll_out(stream, batch, agent); }
  Work work(auto& meter) const { return agent.work(meter); }

  const Program* program;
  Batch batch;
  kernels::Rollout agent;
};

Tensor of_learner(const Tensor& all, int learner) { return slice(all, kLearners, learner, learner + 1); }

}  // namespace

Episodes::Episodes(Program program, const rl::Spaces& spaces, bool observes_ends, const Tensor& prototype,
                   const Shape& rows)
    : program_(std::move(program)),
      spaces_(spaces),
      observes_ends_(observes_ends),
      prototype_(prototype),
      progress_(Tensor::filled(prototype.device(), rows, Progress())),
      states_(Tensor::filled(prototype.device(), rows.with(kCols, prototype.cols()), std::uint64_t{0})) {}

Batch Episodes::batch(kernels::In<std::uint64_t> seeds) const {
  return {.progress = progress_.out<Progress>(),
          .states = states_.out<std::uint64_t>(),
          .prototype = prototype_.in<std::uint64_t>(),
          .seeds = seeds,
          .purpose = purpose_,
          .horizon = spaces_.horizon,
          .resumes = purpose_ == Purpose::kTraining && spaces_.segment > 0 ? 1 : 0,
          .observes_ends = observes_ends_ ? 1 : 0};
}

rl::TimeStep Episodes::move(const Tensor& first, const Tensor& actions) const {
  rl::TimeStep next = rl::TimeStep::empty(states_.device(), progress_.shape(), spaces_);
  launch(states_.device(), MoveWorlds{&program_,
                                      {batch(seeds_.in<std::uint64_t>()), first.in<int>(),
                                       actions.in<rl::Action>(), next.out()}});
  return next;
}

rl::TimeStep Episodes::reset(const Tensor& seeds, const Tensor& first, Purpose purpose) {
  const Shape one_each = progress_.shape().with(kRows, 1);
  Check(MoveWorlds::kName, progress_)
      .is<std::uint64_t>("seeds", seeds, one_each)
      .is<int>("first", first, one_each);
  seeds_ = seeds;
  purpose_ = purpose;
  return move(first, {});
}

rl::TimeStep Episodes::step(const Tensor& actions) {
  const Check check(MoveWorlds::kName, progress_);
  check.is<rl::Action>("actions", actions, progress_.shape());
  if (!seeds_) check.fail("no episode has started; call reset first");
  return move({}, actions);
}

void Episodes::require_sound(const Tensor& seeds) const {
  for (int i = 0; const Progress& progress : progress_.to_host<Progress>()) {
    if (const int learner = i++ / progress_.rows(); progress.fault != Fault::kNone)
      refuse(program_, progress, purpose_, seeds.to_host<std::uint64_t>().at(learner),
             describe(program_, progress));
  }
}

void Episodes::save(int learner, ArrayFile& checkpoint) const {
  std::vector<int> places;
  for (const Progress& own : of_learner(progress_, learner).to_host<Progress>())
    places.insert(places.end(),
                  {static_cast<int>(own.episode), own.status == rl::Status::kRunning ? own.steps : -1});
  checkpoint.set("world.places", {states_.rows(), 2}, places);
  checkpoint.set("world.states", {states_.rows(), states_.cols()},
                 of_learner(states_, learner).to_host<std::uint64_t>());
}

void Episodes::restore(int learner, const ArrayFile& checkpoint) {
  const std::vector places = checkpoint.get<int>("world.places", {states_.rows(), 2});
  std::vector<Progress> progress(states_.rows());
  for (std::size_t row = 0; row < progress.size(); ++row) {
    if (const int steps = places[2 * row + 1]; steps >= 0 && steps < spaces_.horizon)
      progress[row] = {static_cast<std::uint32_t>(places[2 * row]), steps, rl::Status::kRunning};
  }
  of_learner(progress_, learner).assign(progress);
  of_learner(states_, learner)
      .assign(checkpoint.get<std::uint64_t>("world.states", {states_.rows(), states_.cols()}));
}

std::unique_ptr<rl::Episodes> Episodes::copied_to(Device device) const {
  auto copy = std::make_unique<Episodes>(*this);
  copy->progress_ = progress_.copied_to(device);
  copy->states_ = states_.copied_to(device);
  return copy;
}

std::optional<rl::RolloutShape> Episodes::rollout_shape() const {
  if (program_.roll_out == nullptr) return {};
  return {{progress_.rows(), spaces_.max_cells}};
}

void Episodes::roll_out(const kernels::Rollout& agent) {
  purpose_ = agent.purpose;
  launch(states_.device(), PlayWorlds{&program_, batch(agent.seeds), agent});
}

}  // namespace acerlab::worlds
