"""Times acerlab and each peer on the same workloads, one after another on one core, and prints the ratios.

    python bench/peers/compare.py build/acerlab [WORKLOAD ...]

With no workload it takes acerlab's own, one for each kind of head.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

OWN_WORKLOADS = {
    "summary": ["--actions", "summary"],
    "joint": ["--payload-head", "joint"],
    "slots": ["--payload-head", "slots"],
}


def lines_of(*command: str | Path) -> list[dict[str, Any]]:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{done.stderr}{' '.join(map(str, command))} failed")
    return [json.loads(line) for line in done.stdout.splitlines()]


def usual_peers(device: str, learners: int) -> list[str]:
    torch = ["torch", "torch-compile"] if device == "cpu" else ["torch-graph"]
    return [*(torch if learners == 1 else []), "jax", "jax-loop"]


def compare(path: Path, args: argparse.Namespace) -> None:
    flags = ["--device", args.device, "--learners", str(args.learners), "--seconds", str(args.seconds)]
    [ours] = lines_of(args.acerlab, "bench", "--workload", path, "--threads", "1", "--json", *flags)
    print(f"\n{path.stem}, on {ours['hardware']}")
    print(f"  {'':14}{'updates/s':>10}{'spread':>9}{'acerlab is':>12}")
    print(f"  {'acerlab':14}{ours['updates_per_second']:10,.0f}{ours['spread']:9.1%}", flush=True)
    ratios = {}
    for name in args.peer or usual_peers(args.device, args.learners):
        [peer] = lines_of(sys.executable, Path(__file__).with_name("peers.py"), path, "--peer", name, *flags)
        ratios[name] = ours["updates_per_second"] / peer["updates_per_second"]
        print(f"  {name:14}{peer['updates_per_second']:10,.0f}{peer['spread']:9.1%}{ratios[name]:10.2f} x", flush=True)
    fastest = min(ratios, key=ratios.__getitem__)
    print(f"  {ratios[fastest]:.2f} times the fastest peer, {fastest}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("acerlab", type=Path)
    parser.add_argument("workloads", type=Path, nargs="*")
    parser.add_argument("--peer", nargs="+", help="as for peers.py; all that suit the device if not given")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--learners", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=3)
    args = parser.parse_args()
    args.acerlab = args.acerlab.resolve()
    if args.device == "cpu":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # the children inherit it

    with tempfile.TemporaryDirectory() as folder:
        for name, flags in {} if args.workloads else OWN_WORKLOADS.items():
            path = Path(folder, f"{name}.safetensors")
            lines_of(args.acerlab, "bench", *flags, "--save-workload", path, "--seconds", "0", "--json")
            args.workloads.append(path)
        for path in args.workloads:
            compare(path, args)


if __name__ == "__main__":
    main()
