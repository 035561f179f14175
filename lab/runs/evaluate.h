// Testing policies on simulated users. The command, Python and C++ programs all come here.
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
  /// Over the seeds.
  Score mean() const { return lab::mean(scores); }
  /// Plays the handcrafted policy on the same users.
  Score handcrafted() const { return task->handcrafted(users, dialogues); }

  std::shared_ptr<const DialogueTask> task;
  Hardware hardware;
  int dialogues = 0;                 ///< that each policy played
  Scores scores;                     ///< of each seed's policy, or of the baseline
  std::vector<std::uint64_t> users;  ///< for each of those, the seed of the users that it met
  // Over all of them.
  sim::Review review;               ///< why dialogues failed, and how many slots were stated
  std::vector<std::int64_t> taken;  ///< how often each summary action was; empty for a baseline
  sim::Transcript sample;           ///< the first policy's first dialogue
  Coverage coverage;  ///< of a whole run: which of its seeds have scores, and which were left out
  std::vector<std::string>
      differences;  ///< for each score, the scalars in which the seeds' training differed
};

/// What `evaluate` takes: `dialogues`, `seed`, `best`, `transcripts`, and the settings of the task and the
/// hardware.
Options evaluation_options();

/// Tests the policies in a run's folder, "general", or the baseline "handcrafted" or "random". The task is
/// the run's, as far as the settings do not change it. Bad input is an InputError. If the callbacks say to
/// stop, it throws std::runtime_error; they may be asked from any thread.
Evaluation evaluate(const std::string& policy, const Settings& settings = {},
                    const Callbacks& callbacks = {});
/// The same for policies that have been read from one run.
Evaluation evaluate_policies(const std::vector<SavedPolicy>& policies, const Settings& settings = {},
                             const Callbacks& callbacks = {});
/// Plays the last snapshot of a complete run on dialogues again, in this detail.
Evaluation review(const Run& run);

}  // namespace acerlab::lab
