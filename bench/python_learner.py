"""Times training with the Python loss of examples/anchored_acer.py against the same loss written in C++."""

import statistics
import sys
import tempfile
from pathlib import Path

import acerlab

sys.path.insert(0, str(Path(__file__).parents[1] / "examples"))
import anchored_acer  # noqa: F401  (which defines the learner)

DIALOGUES, ROUNDS = 300, 5
# With the anchor penalty and the trust region turned off, both algorithms compute the same loss.
LEARNERS: list[dict[str, str | float]] = [
    {"algo": "anchored-acer", "anchor": 0},
    {"algo": "acer-composed", "trust_region": "off"},
]


def rate(actions: str, learner: dict[str, str | float]) -> float:
    with tempfile.TemporaryDirectory() as out:
        settings = dict(learner, actions=actions, dialogues=DIALOGUES, eval_dialogues=1, threads=1, out=out)
        return DIALOGUES / acerlab.train(None, callback=None, progress=False, tensorboard=None, **settings).seconds


if __name__ == "__main__":
    print("| Actions | Python, dialogues/s | C++ | Ratio |\n|---|---|---|---|")
    for actions in ("summary", "master"):
        rounds = [[rate(actions, learner) for learner in LEARNERS] for _ in range(ROUNDS)]
        python, cpp = map(statistics.median, zip(*rounds, strict=True))
        print(f"| {actions} | {python:.0f} | {cpp:.0f} | {python / cpp:.2f} |")
