// A cell is one entry of the observation vector.
#include "lab/tasks/probe.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "engine/error.h"

namespace acerlab::lab {
namespace {

constexpr int kProbeSteps = 4000, kLongestEpisode = 500;

template <class T>
Tensor one(T value) {
  return Tensor::filled(Device::cpu(), {1}, value);
}

/// Samples an action that the mask allows. A mask always allows at least one, so the loop ends.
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
  const int rows = std::max(width_, 1);
  const auto episodes = environment_.open(Device::cpu(), 1, rows);
  kernels::Random random(0, rl::Purpose::kBaseline, 0);
  for (int first = 0; steps_ < kProbeSteps; first += rows) play_episodes(*episodes, first, random);
}

void Probe::play_episodes(rl::Episodes& episodes, int first, kernels::Random& random) {
  const rl::Spaces& spaces = environment_.spaces();
  const std::size_t longest = std::min(kLongestEpisode, spaces.horizon),
                    actions = spaces.summary_actions.size();
  rl::TimeStep now = episodes.reset(one(std::uint64_t{0}), one(first), rl::Purpose::kBaseline);
  const int rows = now.mask.rows();
  std::vector<std::vector<float>> rewards(rows);
  std::vector<bool> running(rows, true);
  for (std::size_t turn = 0; turn < longest && steps_ < kProbeSteps && std::ranges::count(running, true) > 0;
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
      largest_reward_ = std::max<double>(largest_reward_, std::abs(outcome.reward));
      squared_rewards_ += 1.0 * outcome.reward * outcome.reward;
      running[row++] = outcome.status == rl::Status::kRunning;
    }
  }
  episodes.require_sound(one(std::uint64_t{0}));
  episodes_ended_ += static_cast<int>(std::ranges::count(running, false));
  for (std::vector<float>& own : rewards) {
    // A wide vector environment may use up the step budget before any episode ends. In that case, extrapolate
    // each episode at its mean reward so far.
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

double Probe::rms_reward_scale() {
  constexpr double kRootMeanSquare = 0.25, kLargest = 8;
  play();
  if (largest_reward_ == 0) return kLargest;  // rewards are rare, and presumably about 1
  return nearest_power_of_two(
      std::min(kRootMeanSquare / std::sqrt(squared_rewards_ / steps_), kLargest / largest_reward_));
}

Probe::Scaling Probe::observation_scaling(const std::vector<double>& lows, const std::vector<double>& highs) {
  // The initial weights work well for inputs whose magnitude reaches at least kSmall, and for groups of
  // similar cells whose norm is at most kLong.
  constexpr double kSmall = 0.25, kLong = 8;
  constexpr double kLargestTrusted = 1 << 16;  // the largest bound trusted for a cell only ever seen as 0
  // A range this narrow relative to its magnitude contains only a few dozen float32 values.
  constexpr double kNarrowest = 0x1p-18;
  if (lows.empty()) return {};
  std::vector<float> shifts(lows.size()), scales(lows.size(), 1);
  std::map<std::pair<float, float>, std::vector<std::size_t>> large;  // cells grouped by bounds
  for (std::size_t cell = 0; cell < lows.size(); ++cell) {
    const double low = lows[cell], high = highs[cell], reach = std::max(-low, high), half = (high - low) / 2;
    if (!std::isfinite(half) || reach == 0) continue;
    if (half > 0 && half < kNarrowest * reach)
      throw InputError(
          "{} lies between {} and {}, which float32 can hardly tell apart; subtract {} with a wrapper",
          environment_.spaces().cells[cell], low, high, low);
    if (4 * half < reach) {  // the range is far from 0, so centre it
      shifts[cell] = static_cast<float>(low + half);
      scales[cell] = static_cast<float>(half > 0 ? half : 1);
    } else if (reach < kSmall) {
      scales[cell] = static_cast<float>(reach);
    } else if (reach > 1) {
      large[{static_cast<float>(low), static_cast<float>(high)}].push_back(cell);
    }
  }
  for (const auto& [bounds, cells] : large) {
    // Many cells with the same bounds are probably an image or a board, so they share one scale.
    constexpr std::size_t kFewestTogether = 4;
    const std::size_t together = cells.size() < kFewestTogether ? 1 : cells.size();
    const float reach = std::max(-bounds.first, bounds.second);
    const double length = std::sqrt(together);
    if (length * reach <= kLong) continue;
    play();
    for (std::size_t first = 0; first < cells.size(); first += together) {
      const auto own = std::span(cells).subspan(first, together);
      float seen = 0;
      for (const std::size_t cell : own) seen = std::max(seen, largest_cells_[cell]);
      // Declared bounds are often far wider than any real value, and then the observed values are used.
      const bool is_tight = seen > 0 ? 2 * seen >= reach : reach <= kLargestTrusted;
      if (seen > 0 && (seen <= 1 || length * seen <= kLong)) continue;
      for (const std::size_t cell : own)
        scales[cell] = is_tight ? reach : static_cast<float>(nearest_power_of_two(std::max(seen, 1.0F)));
    }
  }
  return {shortened(shifts, 0), shortened(scales, 1)};
}

}  // namespace acerlab::lab
