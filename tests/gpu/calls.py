"""Finds kernels in which a thread that is not alone in its warp can call a non-inlined function.

Such a call corrupts the warp's other threads (docs/kernels.md). This reads the PTX in built programs:

    python tests/gpu/calls.py build/acerlab
"""

import math
import operator
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[2] / "bench"))
from sass import cuobjdump, demangled

WARP = 32
ENTRY = re.compile(
    r"\.entry\s+([\w$]+)(.*?)^\{(.*?)^\}(?=\s*(?:\Z|Fatbin|\.(?:visible|weak|entry|func|file|section)))", re.S | re.M
)
DIRECTIVE = re.compile(
    r"^\s*\.loc\b.*|(?:\w+ : \.callprototype|(?<![\w.])\.(?:reg|param|local|shared|pragma))\b[^;]*;", re.M
)
STATEMENT = re.compile(r"([\w$]+):|(?:@(!?)(%?\w+)\s+)?([a-z][\w.:]*)\s*([^;]*);")

# Only these instructions are evaluated. Any other result is unknown, so a branch on it may go either way.
OPERATIONS: dict[str, Callable[..., int]] = {
    "mov.u32": int,
    "mov.b32": int,
    "not.pred": operator.not_,
    "and.pred": operator.and_,
    "or.pred": operator.or_,
    "xor.pred": operator.xor,
} | {
    f"setp.{relation}.{kind}": getattr(operator, relation)
    for relation in ("eq", "ne", "lt", "le", "gt", "ge")
    for kind in ("s32", "u32", "b32")
}


class Instruction(NamedTuple):
    guard: str  # the predicate register that guards the instruction, or empty
    negated: bool
    name: str
    operands: list[str]


class Kernel:
    def __init__(self, name: str, header: str, body: str) -> None:
        self.name = name
        bound = re.search(r"\.(?:max|req)ntid\s+([\d, ]+)", header)
        self.most_threads = math.prod(map(int, bound[1].split(","))) if bound else None
        self.code: list[Instruction] = []
        self.labels: dict[str, int] = {}
        for label, negated, guard, instruction, operands in STATEMENT.findall(DIRECTIVE.sub("", body)):
            if label:
                self.labels[label] = len(self.code)
            else:
                self.code.append(Instruction(guard, bool(negated), instruction, re.findall(r"-?[\w%$.]+", operands)))

    def makes_calls(self) -> bool:
        return any(instruction.name.startswith("call") for instruction in self.code)

    def constants(self, thread: int) -> dict[str, int]:
        """Returns the registers that are assigned only once, to a value that depends only on the thread's index."""
        written = Counter(instruction.operands[0] for instruction in self.code if instruction.operands)
        known = {"%tid.x": thread}
        for guard, _, name, operands in self.code:
            if name not in OPERATIONS or guard or written[operands[0]] > 1:
                continue
            values = [int(operand) if operand.isdecimal() else known.get(operand) for operand in operands[1:]]
            if None not in values:
                known[operands[0]] = OPERATIONS[name](*values)
        return known

    def can_call(self, thread: int) -> bool:
        """Returns whether any path leads the thread with this threadIdx.x to a call."""
        known = self.constants(thread)
        pending, seen = [0], {len(self.code)}
        while pending:
            if (place := pending.pop()) in seen:
                continue
            seen.add(place)
            guard, negated, name, operands = self.code[place]
            may_run = guard not in known or bool(known[guard]) != negated
            must_run = may_run and (not guard or guard in known)
            kind = name.split(".")[0]
            if may_run and kind == "call":
                return True
            if may_run and kind == "bra":
                pending.append(self.labels[operands[0]])
            if may_run and kind == "brx":
                pending += self.labels.values()
            if not (must_run and kind in ("bra", "ret", "exit")):
                pending.append(place + 1)
        return False

    def fault(self) -> str | None:
        """Describes an unsafe call, if any. Only the last thread of a block bounded to 32k + 1 threads may call."""
        if not self.makes_calls():
            return None
        if self.most_threads is None:
            return "it makes calls, and has no launch bound"
        lone = self.most_threads - 1 if self.most_threads % WARP == 1 else None
        for thread in range(self.most_threads):
            if thread != lone and self.can_call(thread):
                return f"thread {thread} of up to {self.most_threads} can make a call, and shares its warp"
        return None


def kernels_in(ptx: str) -> Iterator[Kernel]:
    ptx = re.sub("//.*", "", ptx)
    found = ENTRY.findall(ptx)
    if len(found) != ptx.count(".entry"):
        raise ValueError(f"only {len(found)} of {ptx.count('.entry')} kernels could be read")
    return (Kernel(*parts) for parts in found)


def main() -> int:
    failed = False
    for program in sys.argv[1:]:
        try:
            kernels = list(kernels_in(cuobjdump("--dump-ptx", program)))
        except subprocess.CalledProcessError:
            kernels = []
        faults = [f"{demangled(kernel.name)}: {fault}" for kernel in kernels if (fault := kernel.fault())]
        callers = sum(kernel.makes_calls() for kernel in kernels)
        print(*faults, f"{program}: {len(kernels)} kernels, {callers} with calls, {len(faults)} unsafe", sep="\n")
        failed |= bool(faults) or not kernels
    return int(failed or len(sys.argv) < 2)


if __name__ == "__main__":
    sys.exit(main())
