"""Times acerlab and its peers (the same ACER update in PyTorch and JAX) on one core, and prints the speed ratios.

    python bench/peers/compare.py build/acerlab [WORKLOAD ...]

A workload file holds a network and a batch. The default is acerlab's built-in workloads, then random ones with dense
inputs. The implementations alternate for several rounds, and each ratio is their median, as a machine's speed drifts.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from operator import truediv
from pathlib import Path
from statistics import median
from typing import Any

OWN_WORKLOADS = {
    "summary": ["--actions", "summary"],
    "joint": ["--payload-head", "joint"],
    "slots": ["--payload-head", "slots"],
    **{f"{width} x {width}": ["--hidden", f"{width},{width}"] for width in (256, 512, 1024)},
}
# The values are flags for workload.py.
DENSE_WORKLOADS = {
    "dense, 130 x 50": "--inputs 268 --actions 15",
    "dense, 768 x 640": "--inputs 268 --actions 15 --hidden 768 640",
    "768 dense inputs, 640": "--inputs 768 --actions 15 --hidden 640",
}


def lines_of(*command: str | Path) -> list[dict[str, Any]]:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{done.stderr}{' '.join(map(str, command))} failed")
    return [json.loads(line) for line in done.stdout.splitlines()]


def default_peers(device: str, learners: int) -> list[str]:
    torch = ["torch", "torch-compile"] if device == "cpu" else ["torch-graph"]
    return [*(torch if learners == 1 else []), "jax", "jax-loop"]


def compare(path: Path, args: argparse.Namespace) -> None:
    flags = ["--device", args.device, "--learners", str(args.learners), "--seconds", str(args.seconds)]
    commands: dict[str, list[str | Path]] = {
        "acerlab": [args.acerlab, "bench", "--workload", path, "--algo", args.algo, "--threads", "1", "--json"]
    }
    for name in args.peer or default_peers(args.device, args.learners):
        commands[name] = [sys.executable, Path(__file__).with_name("peers.py"), path, "--peer", name]
    rounds = [{name: lines_of(*command, *flags)[0] for name, command in commands.items()} for _ in range(args.rounds)]
    rates = {name: [each[name]["updates_per_second"] for each in rounds] for name in commands}
    ratios = {name: median(map(truediv, rates["acerlab"], rates[name])) for name in commands}
    print(f"\n{path.stem}, on {rounds[0]['acerlab']['hardware']}")
    print(f"  {'':14}{'updates/s':>10}{'spread':>9}{'acerlab is':>12}")
    for name in commands:
        spread = median(each[name]["spread"] for each in rounds)
        print(f"  {name:14}{median(rates[name]):10,.1f}{spread:9.1%}{ratios[name]:10.2f} x")
    del ratios["acerlab"]
    fastest = min(ratios, key=ratios.__getitem__)
    print(f"  {ratios[fastest]:.2f} times the fastest peer, {fastest}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("acerlab", type=Path)
    parser.add_argument("workloads", type=Path, nargs="*")
    parser.add_argument("--peer", nargs="+", help="as for peers.py; all that suit the device if not given")
    parser.add_argument("--algo", choices=["acer", "acer-composed"], default="acer")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--learners", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=3)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    args.acerlab = args.acerlab.resolve()
    if args.device == "cpu":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # the children inherit it

    with tempfile.TemporaryDirectory() as folder:
        paths = list(args.workloads)
        for name, flags in {} if args.workloads else OWN_WORKLOADS.items():
            paths.append(Path(folder, f"{name}.safetensors"))
            lines_of(args.acerlab, "bench", *flags, "--save-workload", paths[-1], "--seconds", "0", "--json")
        for name, words in {} if args.workloads else DENSE_WORKLOADS.items():
            paths.append(Path(folder, f"{name}.safetensors"))
            lines_of(sys.executable, Path(__file__).with_name("workload.py"), paths[-1], *words.split())
        for path in paths:
            compare(path, args)


if __name__ == "__main__":
    main()
