"""PQN (Gallici et al. 2025) as a learner in Python. Running this file trains it on CartPole.

It is Q(lambda) with neither replay nor a target network, which layer norm keeps stable.
"""

from typing import Any

import acerlab
from acerlab import nn
from acerlab import tensor as t


@t.learner(like="a2c", heads="q", acting="greedy", data="epochs")
def pqn(batch: t.Batch) -> t.Tensor:
    best = t.stop_gradient(t.where(batch.mask, batch.q, -1e30).max(-1))
    errors = batch.reward + batch.discount * batch.next(best) - best
    returns = best + batch.scan(errors, batch.discount * batch.trace_lambda)
    batch.report(best_q=best)
    return t.square(returns - batch.q_taken).mean()


SETTINGS: dict[str, Any] = {
    "algo": "pqn",
    "network": nn.Sequential(nn.Linear(64), nn.LayerNorm(), t.relu, nn.Linear(64), nn.LayerNorm(), t.relu),
    "segment_steps": 32,
    "segments_per_step": 16,
    "trace_lambda": 0.95,
    "epsilon_start": 1,
    "epsilon_end": 0.05,
    "epsilon_segments": 1500,
    "schedule": "linear",
    "max_gradient_norm": 10,
}

if __name__ == "__main__":
    run = acerlab.train("CartPole-v1", steps=200_000, **SETTINGS)
    print(acerlab.evaluate(run, "CartPole-v1"))
