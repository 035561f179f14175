// Trains three seeds half way, resumes them, and tests them on noisier users than they met.
#include <cstdio>

#include "lab/runs/evaluate.h"
#include "lab/runs/train.h"

using namespace acerlab;

int main() {
  const lab::Run half =
      lab::train({{"preset", "tuned"}, {"dialogues", 600}, {"seeds", 3}, {"stop-after", 300}});

  lab::Callbacks callbacks;
  callbacks.on_snapshot = [](int dialogues, const lab::Scores& scores) {
    std::printf("%d dialogues: reward %.2f\n", dialogues, lab::mean(scores).reward);
  };
  const lab::Run run = lab::train({{"resume", half.folder}}, callbacks);

  const lab::Evaluation test = lab::evaluate(run.folder, {{"error-rate", 0.1}, {"dialogues", 500}});
  std::printf("with 10%% errors: reward %.2f, handcrafted %.2f\n", test.mean().reward,
              test.handcrafted().reward);
  return run.complete && test.mean().success > 0.8 ? 0 : 1;
}
