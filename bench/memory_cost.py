"""Prints the time of an update with `memory="gru"` over that of one without, on one core, for each built-in network.

    PYTHONPATH=build/python python bench/memory_cost.py

Policies differ in the lengths of their episodes, so each time is divided by the turns in its batches.
"""

import contextlib
import io
import statistics
import tempfile
from typing import Any

import acerlab

CASES: dict[str, tuple[str | None, dict[str, Any]]] = {
    "flat, the default": (None, {}),
    "flat, `tuned`": (None, {"preset": "tuned"}),
    "shared, `general`": (None, {"preset": "general"}),
    "CartPole, `memory`": ("CartPole-v1", {"preset": "memory"}),
}
ROUNDS = 3


def cost_of_a_turn(environment: str | None, **settings: Any) -> float:
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        rows = acerlab.profile(environment, **settings, device="cpu", warm_up=200, seconds=0.2, out=folder)["training"]
    by_path = {row["path"]: row for row in rows}
    seconds = by_path["step/sample"]["seconds"] + by_path["step/update"]["seconds"]
    return float(seconds / by_path["step/update/retrace"]["flops"])  # those are a constant times the turns


if __name__ == "__main__":
    for name, (environment, settings) in CASES.items():
        ratios = [
            cost_of_a_turn(environment, **settings, memory="gru") / cost_of_a_turn(environment, **settings)
            for _ in range(ROUNDS)
        ]
        print(f"| {name} | {statistics.median(ratios):.2f} |", flush=True)
