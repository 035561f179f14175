#include "lab/runs/progress.h"

#include <fmt/format.h>

#include <utility>

namespace acerlab::lab {

std::function<void(const std::string&)> Callbacks::announcer(const std::string& label) const {
  return [own = Callbacks{.log = log}, label](const std::string& line) { own.announce(label, line); };
}

void Callbacks::announce(const std::string& label, const std::string& line) const {
  log(fmt::format("{:9}{}\n", label, line));
}

void Callbacks::announce(std::string label, const std::vector<std::string>& lines) const {
  for (const std::string& line : lines) announce(std::exchange(label, ""), line);
}

std::string duration_text(double seconds) {
  return seconds < 120 ? fmt::format("{:.0f} s", seconds) : fmt::format("{:.0f} min", seconds / 60);
}

std::string score_heading(const TaskKind& kind) {
  return !kind.has_success ? " reward    turns" : "success   reward    turns";
}

std::string score_columns(const Score& score, const TaskKind& kind) {
  if (!kind.has_success) return fmt::format("{:7.2f}   {:6.1f}", score.reward, score.turns);
  return fmt::format("{:6.1f}%   {:6.2f}   {:6.2f}", 100 * score.success, score.reward, score.turns);
}

std::string success_remark(const Score& score, const TaskKind& kind) {
  return !kind.has_success && score.success > 0 ? fmt::format("   {:.1f}% success", 100 * score.success) : "";
}

Progress::Progress(const Callbacks& callbacks, double first, double total, std::string_view heading)
    : callbacks_(callbacks), first_(first), total_(total) {
  if (!heading.empty()) callbacks_.log(fmt::format("\n  {}\n", heading));
}

Progress::~Progress() { callbacks_.log(std::string(erase()) + '\n'); }

void Progress::advance(double done) const {
  constexpr int kBarWidth = 40;
  if (!callbacks_.terminal || done == first_) return;
  const int filled = static_cast<int>(done / total_ * kBarWidth);
  callbacks_.log(fmt::format("{}  {:━<{}}{:·<{}} {:3.0f}%  {} left", erase(), "", filled, "",
                             kBarWidth - filled, 100 * done / total_, time_left(done)));
}

void Progress::line(std::string_view text) const { callbacks_.log(fmt::format("{}  {}\n", erase(), text)); }

void Progress::snapshot(const SeedSnapshots& snapshots, const TaskKind& kind) const {
  const Score score = mean(scores_in(snapshots));
  line(fmt::format("{:9}   {:>10}   {}   {:7.1f}{}", mean_episodes(snapshots),
                   steps_text(mean_steps(snapshots)), score_columns(score, kind), stopwatch_.seconds(),
                   success_remark(score, kind)));
}

std::string Progress::time_left(double done) const {
  return duration_text(done < total_ ? stopwatch_.seconds() / (done - first_) * (total_ - done) : 0);
}

const char* Progress::erase() const { return callbacks_.terminal ? "\r\x1b[K" : ""; }

}  // namespace acerlab::lab
