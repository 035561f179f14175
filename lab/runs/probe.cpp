#include "lab/runs/probe.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/error.h"

namespace acerlab::lab {
namespace {

constexpr int kLongestEpisode = 500;

template <class T>
Tensor one(T value) {
  return Tensor::filled(Device::cpu(), {1}, value);
}

/// A row of a TimeStep's mask always allows something.
rl::Action random_action(std::span<const float> mask, std::size_t payload_slots, kernels::Random& random) {
  rl::Action action{};
  do action.summary = random.below(static_cast<int>(mask.size()));
  while (mask[action.summary] == 0);
  for (std::size_t slot = 0; slot < payload_slots; ++slot)
    action.payload |= static_cast<std::uint64_t>(random.below(2)) << slot;
  return action;
}

double nearest_power_of_two(double number) {
  return std::exp2(std::clamp(std::round(std::log2(number)), -60.0, 60.0));
}

std::vector<float> shortened(std::vector<float> values, float neutral) {
  if (std::ranges::count(values, values.front()) == std::ssize(values))
    values.resize(values.front() == neutral ? 0 : 1);
  return values;
}

}  // namespace

void Probe::play() {
  if (steps_ > 0) return;
  largest_cells_.resize(environment_.spaces().cells.size());
  const int rows = std::max(environment_.width(), 1);
  const auto episodes = environment_.open(Device::cpu(), 1, rows);
  kernels::Random random(0, rl::Purpose::kBaseline, 0);
  for (int first = 0; steps_ < kSteps; first += rows) play_episodes(*episodes, first, random);
}

void Probe::play_episodes(rl::Episodes& episodes, int first, kernels::Random& random) {
  const rl::Spaces& spaces = environment_.spaces();
  const std::size_t longest = std::min(kLongestEpisode, spaces.horizon),
                    actions = spaces.summary_actions.size();
  rl::TimeStep now = episodes.reset(one(std::uint64_t{0}), one(first), rl::Purpose::kBaseline);
  const int rows = now.mask.rows();
  std::vector<std::vector<float>> rewards(rows);
  std::vector<bool> running(rows, true);
  for (std::size_t turn = 0; turn < longest && steps_ < kSteps && std::ranges::count(running, true) > 0;
       ++turn) {
    note_observations(now.observation);
    const std::vector<float> masks = now.mask.to_host();
    std::vector<rl::Action> taken;
    for (int row = 0; row < rows; ++row)
      taken.push_back(random_action({&masks[row * actions], actions}, spaces.payload_slots.size(), random));
    now = episodes.step(Tensor::from_host(Device::cpu(), {rows, 1}, taken));
    steps_ += rows;
    for (int row = 0; const rl::Outcome outcome : now.outcome.to_host<rl::Outcome>()) {
      if (running[row]) rewards[row].push_back(outcome.reward);
      running[row++] = outcome.status == rl::Status::kRunning;
    }
  }
  episodes_ended_ += static_cast<int>(std::ranges::count(running, false));
  for (std::vector<float>& own : rewards) {
    // A wide vector environment may use up the steps before any episode ends. Those are taken to go on as
    // they began.
    if (episodes_ended_ == 0 && first == 0)
      own.resize(longest, std::reduce(own.begin(), own.end()) / static_cast<float>(own.size()));
    for (double total = 0; !own.empty(); own.pop_back())
      largest_return_ = std::max(largest_return_, std::abs(total = own.back() + discount_ * total));
  }
}

void Probe::note_observations(const SparseRows& observation) {
  const auto cells = observation.cells.in<kernels::Cell>();
  const auto counts = observation.counts.in<int>();
  for (int row = 0; row < cells.rows; ++row) {
    for (const auto [index, value] : std::span(cells.row(0, row), counts(0, row)))
      largest_cells_[index] = std::max(largest_cells_[index], std::abs(value));
  }
}

double Probe::reward_scale() {
  constexpr double kReturn = 4;
  play();
  return largest_return_ > 0 ? nearest_power_of_two(kReturn / largest_return_) : 1;
}

Probe::Scaling Probe::observation_scaling() {
  // The first weights suit an observation whose cells reach at least kSmall, and whose length stays under
  // kLong.
  constexpr double kSmall = 0.25, kLong = 32;
  // Bounds that are so many times any value seen only stand for "unbounded".
  constexpr double kLoose = 16, kLargestTrusted = 1 << 16;
  // Float32 leaves a range that is so much narrower than its values only a few dozen of them.
  constexpr double kNarrowest = 0x1p-18;
  const std::vector<float>&lows = environment_.lows, &highs = environment_.highs;
  if (lows.empty()) return {};
  std::vector<float> shifts(lows.size()), scales(lows.size(), 1);
  std::vector<std::size_t> large;
  double squared_length = 0;
  for (std::size_t cell = 0; cell < lows.size(); ++cell) {
    const double low = lows[cell], high = highs[cell], reach = std::max(-low, high), half = (high - low) / 2;
    if (!std::isfinite(half) || reach == 0) continue;
    if (half > 0 && half < kNarrowest * reach)
      throw InputError(
          "{} lies between {} and {}, which float32 can hardly tell apart; subtract {} with a wrapper",
          environment_.spaces().cells[cell], low, high, low);
    if (4 * half < reach) {  // far from 0
      shifts[cell] = static_cast<float>(low + half);
      scales[cell] = static_cast<float>(half > 0 ? half : 1);
    } else if (reach < kSmall) {
      scales[cell] = static_cast<float>(reach);
    } else if (reach > 1) {
      large.push_back(cell);
      squared_length += reach * reach;
    }
  }
  if (squared_length > kLong * kLong) {
    play();
    // Cells with the same bounds, such as a picture's, are judged together.
    std::map<std::pair<float, float>, float> seen;
    for (const std::size_t cell : large) {
      float& largest = seen[{lows[cell], highs[cell]}];
      largest = std::max(largest, largest_cells_[cell]);
    }
    for (const std::size_t cell : large) {
      const float reach = std::max(-lows[cell], highs[cell]), largest = seen[{lows[cell], highs[cell]}];
      const bool is_tight = largest > 0 ? kLoose * largest >= reach : reach <= kLargestTrusted;
      scales[cell] = is_tight ? reach : static_cast<float>(nearest_power_of_two(std::max(largest, 1.0F)));
    }
  }
  return {shortened(shifts, 0), shortened(scales, 1)};
}

}  // namespace acerlab::lab
