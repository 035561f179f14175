// Trains on a world that is part of this program, so no compiler is needed when it runs.
#include <cstdio>

#include "lab/runs/train.h"
#include "worlds/catch.h"
#include "worlds/compiled.h"

int main() {
  const acerlab::lab::Run run =
      acerlab::lab::train({{"steps", 200'000}, {"constants", "wind=0.1"}}, program_of<Catch>("Catch"));
  const double caught = acerlab::lab::mean(run.snapshots.rbegin()->second).reward;
  std::printf("%.1f of 12 fruits caught\n", caught);
  return caught > 11 ? 0 : 1;
}
