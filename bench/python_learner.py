"""Times training with the Python loss of examples/anchored_acer.py against the hand-fused ACER, on one core."""

import statistics
import sys
import tempfile
from pathlib import Path

import acerlab

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
import anchored_acer  # noqa: F401  (which defines the learner)

DIALOGUES, ROUNDS = 1000, 7
# With the anchor penalty and the trust region turned off, both algorithms compute the same loss.
LEARNERS: list[dict[str, str | float]] = [
    {"algo": "anchored-acer", "anchor": 0},
    {"algo": "acer", "trust_region": "off"},
]


def seconds(actions: str, learner: dict[str, str | float]) -> float:
    with tempfile.TemporaryDirectory() as out:
        settings = dict(learner, actions=actions, dialogues=DIALOGUES, eval_dialogues=1, threads=1, out=out)
        return acerlab.train(None, callback=None, progress=False, tensorboard=None, **settings).seconds


if __name__ == "__main__":
    print("| Actions | Python, dialogues/s | `acer` | Ratio of times |\n|---|---|---|---|")
    for actions in ("summary", "master"):
        rounds = [[seconds(actions, learner) for learner in LEARNERS] for _ in range(ROUNDS)]
        python, fused = (DIALOGUES / statistics.median(each) for each in zip(*rounds, strict=True))
        print(f"| {actions} | {python:.0f} | {fused:.0f} | {statistics.median(a / b for a, b in rounds):.2f} |")
