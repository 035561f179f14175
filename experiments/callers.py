"""Holds the simulator against the real calls of DSTC2, for docs/errors.md.

    python experiments/callers.py logs FOLDER > calls.jsonl     # for acerlab fit-errors
    python experiments/callers.py ranks FOLDER DOMAIN           # five policies, in the simulator and on the calls

FOLDER has the calls as dstc2-train.jsonl.xz, and caller.py, which calls a policy with them.
"""

import argparse
import json
import lzma
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PROGRAM = Path(__file__).parents[1] / "build/acerlab"
RECIPES = {
    "env 7, 4,000 dialogues": "--preset general --env 7 --slot-cost 1",
    "env 1, 4,000 dialogues": "--preset general --env 1 --slot-cost 1",
    "env 7, 20 dialogues": "--preset general --env 7 --slot-cost 1 --dialogues 20",
}


def in_notation(acts: str) -> str:
    """Converts `affirm;inform:food=thai` to `affirm()+inform(food="thai")`."""
    parts = (act.partition(":") for act in acts.split(";"))
    return "+".join("{}({})".format(kind or "null", re.sub("=([^,]*)", r'="\1"', items)) for kind, _, items in parts)


def print_logs(folder: Path) -> None:
    with lzma.open(folder / "dstc2-train.jsonl.xz", "rt") as file:
        for call in map(json.loads, file):
            for turn in call["turns"]:
                heard = [{"act": in_notation(acts), "confidence": score} for acts, score in turn["n"]]
                print(json.dumps({"call": call["id"], "act": in_notation(turn["a"]), "heard": heard}))


def output_of(*words: object) -> Any:
    return json.loads(subprocess.run(list(map(str, words)), capture_output=True, check=True).stdout)


def print_ranks(folder: Path, domain: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        policies: dict[str, object] = {"general": "general", "handcrafted": "handcrafted"}
        for name, flags in RECIPES.items():
            policies[name] = out = Path(scratch, str(len(policies)))
            output_of(PROGRAM, "train", "--domain", domain, *flags.split(), "--out", out, "--json")
        for name, policy in policies.items():
            task = "--domain", domain, "--env", 7, "--slot-cost", 0, "--dialogues", 20_000
            simulated = output_of(PROGRAM, "eval", policy, *task, "--json")["reward"]
            real, clean = (
                output_of(sys.executable, folder / "caller.py", PROGRAM, policy, *more)
                for more in ([], ["--no-errors"])
            )
            print(f"| {name} | {simulated:.2f} | {real['reward']:.2f} | {clean['reward']:.2f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["logs", "ranks"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("domain", type=Path, nargs="?")
    flags = parser.parse_args()
    print_logs(flags.folder) if flags.what == "logs" else print_ranks(flags.folder, flags.domain)
