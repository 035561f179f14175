import numpy as np

import acerlab
from support import run_guide


def test_maskable_ppo_beats_random_and_acer_balances_the_pole() -> None:
    guide = run_guide(long=True)

    random = acerlab.evaluate("random", actions="summary")
    print(f"MaskablePPO: {guide['ppo']}\nrandom: {random}")
    # Each margin is several standard errors of 1,000 dialogues.
    assert guide["ppo"].success > random.success + 0.1 and guide["ppo"].reward > random.reward + 5

    print(f"CartPole-v1: {guide['returns']}")
    assert len(guide["returns"]) == 5 and np.sum(np.array(guide["returns"]) >= 475) >= 4
