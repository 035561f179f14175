"""Counts the instructions of the kernels in a built program, and of their innermost loops on the tensor cores.

python bench/sass.py build/acerlab
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

ARCHITECTURE = "sm_90"


def cuobjdump(*arguments: str) -> str:
    """Runs the cuobjdump from NVIDIA's Python package, with the nvdisasm that is installed beside it."""
    tool = next(
        Path(str(file.locate())) for file in metadata.files("nvidia-cuda-cuobjdump") or [] if file.name == "cuobjdump"
    )
    environment = os.environ | {"NVDISASM_PATH": str(tool.parent)}
    return subprocess.run([tool, *arguments], env=environment, check=True, capture_output=True, text=True).stdout


def demangled(name: str) -> str:
    """Demangles a C++ symbol, and drops its namespaces and parameters."""
    full = subprocess.run(["c++filt", "--no-params", name], check=True, capture_output=True, text=True).stdout
    return re.sub(r"(\w+|\(anonymous namespace\))::", "", full).strip()


class Loop(NamedTuple):
    instructions: int
    mma: int


class Kernel(NamedTuple):
    name: str
    instructions: int
    loops: list[Loop]


def innermost_mma_loops(code: list[tuple[int, str]]) -> list[Loop]:
    """`code` has each instruction's address and text. A loop runs from a backward branch's target to that branch."""
    mma = [address for address, text in code if text.startswith("HMMA")]
    branches = [(int(text.split()[-1], 16), address) for address, text in code if re.search(r"\bBRA .*0x\w+$", text)]
    spans = [(first, last) for first, last in branches if any(first <= address <= last for address in mma)]
    return [
        Loop(sum(first <= address <= last for address, _ in code), sum(first <= address <= last for address in mma))
        for first, last in spans
        if not any(other != (first, last) and first <= other[0] <= last and other[1] <= last for other in spans)
    ]


def kernels_in(program: str) -> Iterator[Kernel]:
    listing = cuobjdump("--dump-sass", "--gpu-architecture", ARCHITECTURE, program)
    for name, body in re.findall(r"Function : (\S+)(.*?)^\s*\.{10}", listing, re.S | re.M):
        code = [(int(address, 16), text) for address, text in re.findall(r"/\*(\w{4,})\*/\s+(.*?)\s*;", body)]
        while code[-1][1] == "NOP":  # padding
            code.pop()
        yield Kernel(demangled(name), len(code), innermost_mma_loops(code))


def main() -> None:
    print(f"{'Kernel, for ' + ARCHITECTURE:44}instructions   loops: instructions / mma (for 80 mma)")
    for name, instructions, loops in kernels_in(sys.argv[1]):
        counts = [f"{loop.instructions} / {loop.mma} ({80 * loop.instructions / loop.mma:.0f})" for loop in loops]
        print(f"{name:44}{instructions:12}   {', '.join(counts)}".rstrip())


if __name__ == "__main__":
    main()
