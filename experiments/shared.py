"""Prints the tables of docs/shared-network.md: the policies of shared.toml and the bundled one, on PyDial's domains."""

import argparse
import json
import subprocess
from pathlib import Path
from statistics import fmean
from typing import Any

DOMAINS = ("CamRestaurants", "SFRestaurants", "Laptops11")
ENVS = range(1, 7)
# Maps each table's title to the policies in its rows.
TABLES = {"With a slot cost of 1": ("master-actions", "summary-actions", "general"), "With none": ("free-slots",)}


def markdown(rows: dict[str, list[dict[str, Any]]]) -> str:
    """Formats a table. `rows` maps each policy to its `acerlab eval --json` output for every domain and env."""
    lines = [["Domain", "Policy", *(f"Env {env}" for env in ENVS), "Slots an inform"], ["---"] * (len(ENVS) + 3)]
    for index, domain in enumerate(DOMAINS):
        tasks = slice(index * len(ENVS), (index + 1) * len(ENVS))
        handcrafted = [f"{test['handcrafted_reward']:.2f}" for test in next(iter(rows.values()))[tasks]]
        lines.append([domain, "handcrafted", *handcrafted, ""])
        for name, tests in rows.items():
            slots = fmean(test["slots_per_inform"] for test in tests[tasks])
            lines.append(["", name, *(f"{test['reward']:.2f}" for test in tests[tasks]), f"{slots:.1f}"])
    text = "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
    for name, tests in rows.items():
        leads = [test["reward"] - test["handcrafted_reward"] for test in tests]
        worst = min(seed["reward"] - test["handcrafted_reward"] for test in tests for seed in test["seeds"])
        text += f"\n{name}: mean {fmean(test['reward'] for test in tests):.2f}, lead {fmean(leads):.2f}, "
        text += f"least lead of a task {min(leads):.2f} and of a seed {worst:.2f}"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains", type=Path, help="the folder of PyDial's three domains")
    parser.add_argument("--program", default="build/acerlab", help="[build/acerlab]")
    parser.add_argument("--out", type=Path, default=Path("runs/shared"), help="[runs/shared]")
    flags = parser.parse_args()

    def acerlab(*arguments: object) -> dict[str, Any]:
        words = [flags.program, *map(str, arguments), "--json"]
        return dict(json.loads(subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout))

    def test(policy: str, domain: str, env: int) -> dict[str, Any]:
        run = policy if policy == "general" else flags.out / domain / f"{policy}-env-{env}"
        task = f"--domain={flags.domains / domain}-rules.json", f"--env={env}"
        return acerlab("eval", run, *task, "--seed=2000000", "--dialogues=5000")

    for domain in DOMAINS:
        study = Path(__file__).with_suffix(".toml")
        acerlab("sweep", study, f"--domain={flags.domains / domain}-rules.json", f"--out={flags.out / domain}")
    for title, policies in TABLES.items():
        rows = {name: [test(name, domain, env) for domain in DOMAINS for env in ENVS] for name in policies}
        print(f"{title}\n\n{markdown(rows)}\n")


if __name__ == "__main__":
    main()
