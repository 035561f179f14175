#include "kernels/acting.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/acting.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/acting-inl.h"

ACERLAB_ON_CPU(ChooseActions, choose_actions)

#if HWY_ONCE
namespace acerlab::kernels {

void TallyTurn::on_cpu() const {
  for (int learner = 0; learner < after.learners; ++learner) {
    int running = 0;
    for (int row = 0; row < after.rows; ++row) {
      if (tally(learner, row)) running = row + 1;
    }
    live(learner) = running;
  }
}

void CountEpisodes::on_cpu() const {
  for (int learner = 0; learner < episodes.learners; ++learner) count(learner);
}

}  // namespace acerlab::kernels
#endif
