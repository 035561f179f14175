// Fits the statistics of real errors (sim/rules/recogniser.h) to logged turns. docs/errors.md is the manual.
#pragma once

#include <array>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "assistant/sim_names.h"
#include "sim/rules/recogniser.h"

namespace acerlab::assistant {

/// A turn's acts as the tracker would take them, in no particular domain.
struct LoggedAct {
  /// Throws InputError for bad syntax or an unknown type. Empty text is `null()`.
  static LoggedAct read(const std::string& text);
  bool operator==(const LoggedAct&) const = default;

  User type = User::kNull;
  std::set<std::pair<std::string, std::string>> items;  ///< each slot, with its value if it has one
};

struct LoggedTurn {
  /// Merges equal entries and ranks them. Confidence that is left over goes to `null()`.
  LoggedTurn(LoggedAct said, std::span<const std::pair<LoggedAct, double>> list);

  /// Returns the place of the true act in the list, or the list's size.
  int true_rank() const;

  LoggedAct said;
  std::vector<std::pair<LoggedAct, double>> heard;
};
using LoggedCall = std::vector<LoggedTurn>;

/// What the logs say little about stays near `prior`.
Recogniser fit_recogniser(std::span<const LoggedCall> calls, const Recogniser& prior);

/// Returns the calls as the simulator would hear acts of the same form, `rounds` times over.
std::vector<LoggedCall> heard_by(const Recogniser& recogniser, std::span<const LoggedCall> calls, int rounds);

struct ErrorFigure {
  const char *key, *title;
  double value;  ///< NaN if no turn counts towards it
};
std::vector<ErrorFigure> error_figures(std::span<const LoggedCall> calls);

}  // namespace acerlab::assistant
