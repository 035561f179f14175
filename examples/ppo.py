"""PPO (Schulman et al. 2017) as a learner in Python. Running this file trains it on CartPole."""

from typing import Any

import acerlab
from acerlab import tensor as t


@t.learner(like="a2c", data="epochs")
def ppo(batch: t.Batch, clip: float = 0.2) -> t.Tensor:
    value = t.stop_gradient(batch.value)
    errors = batch.reward + batch.discount * batch.next(value) - value
    advantage = batch.scan(errors, batch.discount * batch.trace_lambda)
    centred = advantage - advantage.mean()
    normalised = centred / (t.sqrt(t.square(centred).mean()) + 1e-8)

    gain = t.minimum(batch.ratio * normalised, t.clip(batch.ratio, 1 - clip, 1 + clip) * normalised)
    critic = t.square(advantage + value - batch.value)
    batch.report(clipped=t.abs(batch.ratio - 1) > clip, critic=critic)
    return (batch.critic_weight * critic - batch.entropy_weight * batch.entropy - gain).mean()


SETTINGS: dict[str, Any] = {
    "algo": "ppo",
    "hidden": [64, 64],
    "segment_steps": 32,
    "segments_per_step": 16,
    "trace_lambda": 0.95,
    "learning_rate": 0.002,
    "schedule": "linear",
    "adam_epsilon": 1e-5,
    "max_gradient_norm": 0.5,
}

if __name__ == "__main__":
    run = acerlab.train("CartPole-v1", steps=100_000, **SETTINGS)
    print(acerlab.evaluate(run, "CartPole-v1"))
