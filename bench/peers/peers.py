"""Times the ACER update in PyTorch and JAX on a workload (see workload.py), and prints JSON for each implementation.

    taskset -c 0 python bench/peers/peers.py WORKLOAD --peer torch torch-compile jax jax-loop
    python bench/peers/peers.py WORKLOAD --device cuda --peer torch-graph jax jax-loop
    python bench/peers/peers.py WORKLOAD --device cuda --peer jax jax-loop --learners 256

Each implementation, or peer, is checked against reference.py before it is timed. torch-graph replays the compiled
update as a CUDA graph. jax-loop runs a whole round of updates in one call.
"""

import argparse
import json
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import reference
import workload
from peer_update import Ops, Tree, Value, prepare, start, update
from workload import Array, Arrays, Settings

ROUND = 20  # updates per timed round; the weights are then reset, as in `acerlab bench`


@dataclass(frozen=True)
class Peer:
    start: Tree
    step: Callable[[Tree], tuple[Tree, Tree]]
    round: Callable[[Tree], Tree]
    fetch: Callable[[Value], Array]  # waits for the device, and copies one learner's array to the host


def repeat(step: Callable[[Tree], Tree], state: Tree) -> Tree:
    for _ in range(ROUND):
        state = step(state)
    return state


def torch_peer(name: str, arrays: Arrays, s: Settings, args: argparse.Namespace) -> Peer:
    import torch
    from torch.nn import functional
    from torch.utils._pytree import tree_leaves, tree_map

    def reverse_scan(body: Callable[..., tuple[Value, Value]], columns: tuple[Value, ...]) -> Value:
        carry, rows = torch.zeros_like(columns[0][0]), []
        for t in reversed(range(len(columns[0]))):
            carry, row = body(carry, tuple(c[t] for c in columns))
            rows.append(row)
        return torch.stack(rows[::-1])

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    torch.set_flush_denormal(True)
    x = Ops(
        relu=torch.relu,
        exp=torch.exp,
        sqrt=torch.sqrt,
        sigmoid=torch.sigmoid,
        softplus=functional.softplus,
        log_softmax=lambda a: a.log_softmax(-1),
        linear=functional.linear,
        cap=lambda a, top: a.clamp(max=top),
        zeros_like=torch.zeros_like,
        vjp=torch.func.vjp,
        reverse_scan=reverse_scan,
    )
    state, batch = tree_map(lambda a: torch.tensor(a, device=args.device), (start(arrays), prepare(arrays, s)))

    def eager(current: Tree) -> tuple[Tree, Tree]:
        return update(x, current, batch, s)

    step = eager if name == "torch" else torch.compile(eager, fullgraph=True)
    if name == "torch-graph":
        for _ in range(3):
            step(state)
        held, graph = tree_map(torch.clone, state), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            after, seen = step(held)
            torch._foreach_copy_(tree_leaves(held), tree_leaves(after))

        def replay(current: Tree) -> tuple[Tree, Tree]:
            if current is not held:
                torch._foreach_copy_(tree_leaves(held), tree_leaves(current))
            graph.replay()
            return held, seen

        step = replay
    return Peer(state, step, lambda first: repeat(lambda c: step(c)[0], first), lambda a: a.cpu().numpy().copy())


def jax_peer(name: str, arrays: Arrays, s: Settings, args: argparse.Namespace) -> Peer:
    os.environ["JAX_PLATFORMS"] = args.device
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_default_matmul_precision", "highest")
    x = Ops(
        relu=jax.nn.relu,
        exp=jnp.exp,
        sqrt=jnp.sqrt,
        sigmoid=jax.nn.sigmoid,
        softplus=jax.nn.softplus,
        log_softmax=jax.nn.log_softmax,
        linear=lambda h, w, b: h @ w.T + b,
        cap=jnp.minimum,
        zeros_like=jnp.zeros_like,
        vjp=jax.vjp,
        reverse_scan=lambda body, c: jax.lax.scan(body, jnp.zeros_like(c[0][0]), c, reverse=True)[1],
    )
    state, batch = jax.tree.map(jnp.asarray, (start(arrays), prepare(arrays, s)))

    def single(current: Tree, b: Tree) -> tuple[Tree, Tree]:
        return update(x, current, b, s)

    many = args.learners > 1
    if many:
        state, batch = jax.tree.map(lambda a: jnp.stack([a] * args.learners), (state, batch))
    step = jax.vmap(single) if many else single
    full, lean = jax.jit(step), jax.jit(lambda current, b: step(current, b)[0])
    loop = jax.jit(lambda first, b: jax.lax.fori_loop(0, ROUND, lambda _, current: lean(current, b), first))
    return Peer(
        state,
        lambda current: full(current, batch),
        lambda first: loop(first, batch) if name == "jax-loop" else repeat(lambda c: lean(c, batch), first),
        lambda a: np.asarray(a[-1] if many else a),
    )


PEERS = {
    "torch": torch_peer,
    "torch-compile": torch_peer,
    "torch-graph": torch_peer,
    "jax": jax_peer,
    "jax-loop": jax_peer,
}


def result(peer: Peer, steps: int) -> Arrays:
    state, seen = peer.step(peer.start)
    first = {name: peer.fetch(a) for name, a in seen.items()}
    for _ in range(steps - 1):
        state = peer.step(state)[0]
    return first | {f"{part}.{n}": peer.fetch(a) for part in ("params", "average") for n, a in state[part].items()}


def rounds_per_second(peer: Peer, seconds: float) -> list[float]:
    def timed() -> float:
        begin = time.perf_counter()
        peer.fetch(peer.round(peer.start)["params"]["q.bias"])
        return 1 / (time.perf_counter() - begin)

    timed()  # the first call compiles, so its time is discarded
    rates: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(rates) < 3 or time.perf_counter() < deadline:
        rates.append(timed())
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workload", type=Path)
    parser.add_argument("--peer", nargs="+", choices=PEERS, default=["torch", "jax"])
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--learners", type=int, default=1, help="JAX only, through vmap")
    parser.add_argument("--seconds", type=float, default=3)
    args = parser.parse_args()
    arrays, settings = workload.load(args.workload)
    if (settings.trace, settings.trust_region) != ("retrace", "parameter"):
        parser.error("the peers cover only the retrace trace with the parameter trust region")
    if args.learners < 1 or (args.learners > 1 and any(PEERS[name] is torch_peer for name in args.peer)):
        parser.error("--learners takes 1, or for the JAX peers more")
    if "torch-graph" in args.peer and args.device != "cuda":
        parser.error("torch-graph needs --device cuda")

    expected = reference.run(arrays, settings)
    for name in args.peer:
        peer = PEERS[name](name, arrays, settings, args)
        found = reference.errors(arrays, expected, result(peer, settings.steps))
        if not reference.agrees(found):
            raise SystemExit(f"{name} was not timed, since it {reference.verdict(found)}")
        rates = [ROUND * args.learners * rate for rate in rounds_per_second(peer, args.seconds)]
        low, median, high = statistics.quantiles(rates, method="inclusive")
        figures = {"updates_per_second": median, "spread": (high - low) / median, "best": max(rates)}
        about = {"peer": name, "device": args.device, "learners": args.learners, "gradient_error": found["gradient"]}
        print(json.dumps(about | figures), flush=True)


if __name__ == "__main__":
    main()
