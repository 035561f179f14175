"""Checks acerlab's fused and unfused ACER updates against reference.py, on random shapes and settings.

python bench/peers/odd_shapes.py build/acerlab
python bench/peers/odd_shapes.py build/acerlab-emulated --device cuda --learners 3
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import reference
import workload
from workload import CHOICES, Settings, Shape


def odd_case(seed: int) -> tuple[Shape, Settings]:
    """Picks awkward sizes: 1, and just below or above the width of a SIMD vector, a warp or a tile."""
    pick = random.Random(seed).choice
    shape = Shape(
        dialogues=pick([1, 2, 5, 13, 33]),
        inputs=pick([1, 7, 19, 33, 150]),
        actions=pick([2, 3, 7, 17, 35]),
        hidden=tuple(pick([5, 15, 17, 33, 65, 131]) for _ in range(pick([1, 2, 3]))),
        payloads=pick([0, 0, 1, 2, 8, 64, 1024]),
        density=pick([0.1, 1.0]),
        sampled=pick([False, True]),
    )
    return shape, Settings(
        payload_head=pick(CHOICES["payload_head"]) if shape.payloads > 1 else "joint",
        trace=pick(CHOICES["trace"]),
        trust_region=pick(CHOICES["trust_region"]),
        discount=pick([0.9, 0.99, 1.0]),
        trace_lambda=pick([0.5, 1.0]),
        truncation=pick([0.5, 1.0, 5.0]),
        trust_delta=pick([0.0, 0.01, 1.0]),
        entropy_weight=pick([0.0, 0.01, 0.5]),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("acerlab", type=Path)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0, help="of the first workload")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--kernels", default="tuned")
    parser.add_argument("--learners", default="1")
    args = parser.parse_args()

    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        path, result = Path(folder, "workload.safetensors"), Path(folder, "result.safetensors")
        command = [args.acerlab.resolve(), "bench", "--workload", path, "--save-result", result, "--seconds", "0"]
        command += ["--device", args.device, "--kernels", args.kernels, "--learners", args.learners]
        for seed in range(args.seed, args.seed + args.count):
            shape, settings = odd_case(seed)
            arrays = workload.make(shape, settings, np.random.default_rng(seed))
            workload.save(path, arrays, settings)
            expected = reference.run(arrays, settings)
            for algo in ("acer", "acer-composed"):
                done = subprocess.run([*command, "--algo", algo], capture_output=True, text=True)
                found = None if done.returncode else reference.errors(arrays, expected, workload.load(result)[0])
                print(f"seed {seed:<4}{algo:15}{reference.verdict(found) if found else done.stderr}", flush=True)
                if not (found and reference.agrees(found)):
                    failures += 1
                    print(f"  {shape}\n  {settings}")
    print(f"{failures} of {2 * args.count} results are wrong")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
