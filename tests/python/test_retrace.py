import re
from typing import Any

import numpy as np
import pytest

import acerlab


def test_a_case_worked_by_hand() -> None:
    # Qret[2] = 4 + 8/2; Qret[1] = 2 + (3 + (8 - 2))/2; Qret[0] = 1 + (2 + (6.5 - 1)/2)/2.
    targets = acerlab.retrace([1, 2, 4], [0, 1, 2], [9, 2, 3], [9, 0.5, 3], bootstrap=8, discount=0.5)
    assert targets.dtype == np.float32 and targets.tolist() == [3.375, 6.5, 8]


@pytest.mark.parametrize("trace", ["retrace", "importance", "tree-backup", "q-lambda"])
def test_padded_segments_equal_the_recursion(trace: str) -> None:
    random = np.random.default_rng(1)
    rewards, q, values = random.normal(size=(3, 40, 2, 3)).transpose(0, 2, 3, 1)
    ratios, pi = random.uniform(0, 2, rewards.shape), random.random(rewards.shape)
    lengths, bootstrap = np.array([[40, 0, 1], [17, 33, 16]]), random.normal(size=(2, 3))
    rewards[np.arange(40) >= lengths[..., None]] = np.nan
    c = {"retrace": 0.8 * ratios.clip(max=1), "importance": ratios, "tree-backup": 0.8 * pi}.get(trace, 0.8 + 0 * pi)

    expected = np.zeros(rewards.shape)
    for i in np.ndindex(2, 3):
        later = bootstrap[i]
        for t in reversed(range(lengths[i])):
            expected[i][t] = rewards[i][t] + 0.9 * later
            later = values[i][t] + c[i][t] * (expected[i][t] - q[i][t])
    targets = acerlab.retrace(
        rewards,
        q,
        values,
        ratios,
        bootstrap=bootstrap,
        lengths=lengths,
        discount=0.9,
        trace_lambda=0.8,
        trace=trace,
        pi_taken=pi,
    )
    # Each of up to 40 steps rounds at about the size of the largest target.
    assert (abs(targets - expected) <= 40 * np.finfo(np.float32).eps * abs(expected).max()).all()


def test_no_steps_give_no_targets() -> None:
    assert acerlab.retrace([], [], [], []).shape == (0,)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"values": [1]}, "values has the shape (1,), and rewards (2,)"),
        ({"rewards": 1}, "an axis of steps"),
        ({"lengths": 3}, "a length cannot be 3; give one from 0 to 2"),
        ({"lengths": -1}, "a length cannot be -1"),
        ({"bootstrap": [1, 2]}, "bootstrap has the shape (2,)"),
        ({"discount": 2}, "--discount cannot be '2'"),
        ({"trace": "td"}, "--trace cannot be 'td'"),
        ({"trace": "tree-backup"}, "needs pi_taken"),
    ],
)
def test_what_does_not_fit_is_refused(change: dict[str, Any], words: str) -> None:
    good: dict[str, Any] = dict.fromkeys(["rewards", "q_taken", "values", "ratios"], (1, 1))
    with pytest.raises(ValueError, match=re.escape(words)):
        acerlab.retrace(**good | change)
