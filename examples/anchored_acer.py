"""ACER with a penalty for leaving the average policy, in place of the trust region's projection."""

import acerlab
from acerlab import tensor as t


@t.learner
def anchored_acer(batch: t.Batch, anchor: float = 0.1) -> t.Tensor:
    log_pi, q, c = batch.log_pi, batch.q, batch.truncation
    pi = t.exp(log_pi)
    q_taken = batch.taken(q)

    # These are held constant.
    value = t.stop_gradient(batch.value)
    ratio = t.stop_gradient(batch.taken(pi) / batch.taken(batch.mu))
    q_ret = batch.retrace(value, q_taken, ratio)
    correction = t.stop_gradient(t.relu(pi - c * batch.mu) * (q - value))

    weight = t.minimum(c, ratio) * (q_ret - value) * batch.action + correction
    objective = (weight * log_pi).sum()
    entropy = -(pi * log_pi).sum()
    error = t.square(q_ret - q_taken).sum()
    loss = batch.critic_weight * error - batch.entropy_weight * entropy - objective
    if anchor > 0:  # a Python number, so the recorded step has only the branch that is taken
        loss += anchor * (t.exp(batch.average_log_pi) * (batch.average_log_pi - log_pi)).sum()
    return loss


if __name__ == "__main__":
    run = acerlab.train(algo="anchored-acer", anchor=0.3, dialogues=1000, seeds=2)
