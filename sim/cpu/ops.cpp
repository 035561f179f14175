#include "sim/ops.h"

#include <stdexcept>

namespace acerlab::sim {
namespace {

template <class Op>
void for_each_dialogue(const Op& op) {
  for (int learner = 0; learner < op.dialogues.learners; ++learner) {
    for (int row = 0; row < op.dialogues.rows; ++row) op.run(learner, row);
  }
}

}  // namespace

void StartDialogues::on_cpu() const { for_each_dialogue(*this); }
void StepDialogues::on_cpu() const { for_each_dialogue(*this); }
void PlayDialogues::on_cpu() const { throw std::logic_error("play_dialogues: the CPU plays turn by turn"); }
void TrainOnDialogues::on_cpu() const {
  throw std::logic_error("train_on_dialogues: the CPU trains op by op");
}
void PlayBaseline::on_cpu() const { for_each_dialogue(*this); }

}  // namespace acerlab::sim
