// Evaluates dialogue policies against simulated users, for the command line, Python and C++ alike.
// docs/glossary.md defines slot, summary action, snapshot and the handcrafted (rule-based) policy.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lab/runs/saved_policies.h"
#include "lab/runs/train.h"
#include "lab/tasks/dialogues.h"

namespace acerlab::lab {

struct Evaluation {
  Score mean() const { return lab::mean(scores); }
  /// Runs the handcrafted policy against the same users and returns its mean score.
  Score handcrafted() const { return task->handcrafted(users, dialogues); }

  std::shared_ptr<const DialogueTask> task;
  Hardware hardware;
  int dialogues = 0;                     ///< the number that each policy played
  Scores scores;                         ///< one per seed's policy, or one for a baseline
  std::vector<std::uint64_t> users;      ///< per score, the seed of the simulated users
  sim::Review review;                    ///< causes of failure and slot counts, summed over the policies
  std::vector<std::int64_t> taken;       ///< how often each summary action was taken; empty for a baseline
  sim::Transcript sample;                ///< the first policy's first dialogue
  Coverage coverage;                     ///< which of the run's seeds were scored and which were left out
  std::vector<std::string> differences;  ///< per score, the hyperparameters that vary across seeds
  std::vector<std::vector<Score>> episodes;  ///< per score, that of each dialogue
};

Options evaluation_options();

/// Evaluates a run's folder, the built-in policy "general", or the baseline "handcrafted" or "random". The
/// settings override the run's task. Throws InputError for bad input, and std::runtime_error if
/// `should_stop`, which may be called from any thread, returns true.
Evaluation evaluate(const std::string& policy, const Settings& settings = {},
                    const Callbacks& callbacks = {});
/// Evaluates policies that have already been loaded, all from one run.
Evaluation evaluate_policies(const std::vector<SavedPolicy>& policies, const Settings& settings = {},
                             const Callbacks& callbacks = {});
/// Repeats the final evaluation of a complete dialogue run, to collect the details of an Evaluation.
Evaluation review(const Run& run);

}  // namespace acerlab::lab
