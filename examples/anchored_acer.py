"""ACER with a penalty for leaving the average policy, in place of the trust region's projection."""

import acerlab
from acerlab import tensor as t


@t.learner
def anchored_acer(batch: t.Batch, anchor: float = 0.1) -> t.Tensor:
    c = batch.truncation

    # These are held constant.
    value = t.stop_gradient(batch.value)
    ratio = t.stop_gradient(batch.ratio)
    q_ret = batch.retrace(value, batch.q_taken, ratio)
    correction = t.stop_gradient(t.relu(batch.pi - c * batch.mu) * (batch.q - value))  # for every action

    # The truncated policy gradient, and the correction of its bias.
    objective = t.minimum(c, ratio) * (q_ret - value) * batch.log_pi_taken
    objective += (correction * batch.log_pi).sum(-1)

    loss = batch.critic_weight * (q_ret - batch.q_taken) ** 2 - batch.entropy_weight * batch.entropy - objective
    if anchor > 0:  # a Python number, so the recorded step has only the branch that is taken
        loss += anchor * batch.divergence
    return loss.sum()


if __name__ == "__main__":
    run = acerlab.train(algo="anchored-acer", anchor=0.3, dialogues=1000, seeds=2)
