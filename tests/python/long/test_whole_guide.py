import pytest

import acerlab
from support import run_guide


def test_maskable_ppo_beats_random() -> None:
    guide = run_guide("python", long=True)

    random = acerlab.evaluate("random", actions="summary")
    print(f"MaskablePPO: {guide['ppo']}\nrandom: {random}")
    # Each margin is several standard errors of 1,000 dialogues.
    assert guide["ppo"].success > random.success + 0.1 and guide["ppo"].reward > random.reward + 5


@pytest.mark.parametrize(("task", "score"), [("CartPole-v1", 475), ("Acrobot-v1", -100), ("FrozenLake-v1", 0.65)])
def test_the_defaults_learn(task, score):
    run = acerlab.train(task, seed=100, eval_episodes=100, segments=10_000, progress=False)
    assert run.reward.max() >= score
