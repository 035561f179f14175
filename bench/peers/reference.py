"""A literal reference for the ACER update of docs/acer.md: float64, all actions enumerated, PyTorch's autograd.

python bench/peers/reference.py WORKLOAD --write EXPECTED     # compute the correct result
python bench/peers/reference.py WORKLOAD --check RESULT       # compare a result with it; exit 1 if they differ

docs/glossary.md defines workload, summary action, master action, payload and slot.
"""

import argparse
import sys
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import workload
from workload import Arrays, Settings

Tensors = dict[str, Tensor]
TOLERANCE = {"q_ret": 1e-4, "trust_scale": 1e-3, "gradient": 2e-4, "params": 2e-2, "average": 2e-2}


def linear(params: Tensors, layer: str, x: Tensor) -> Tensor:
    return x @ params[f"{layer}.weight"].T + params[f"{layer}.bias"]


def heads(params: Tensors, x: Tensor) -> Tensors:
    for layer in workload.trunk(params):
        x = linear(params, layer, x).relu()
    return {h: linear(params, h, x) for h in workload.HEADS if f"{h}.bias" in params}


def per_payload(out: Tensors, s: Settings) -> Tensors:
    """Expands `slots` heads to one column per payload: the sum over slots of (bit - 1/2) times the slot's output."""
    if s.payload_head == "joint" or "payload_policy" not in out:
        return out
    bits = torch.from_numpy(workload.payload_bits(out["payload_policy"].shape[1])).double() - 0.5
    return {h: y @ bits if h.startswith("payload") else y for h, y in out.items()}


def spell_out(summary: Tensor, payload: Tensor | None, has_payload: list[int], join: Callable[..., Tensor]) -> Tensor:
    """Returns [turns, master actions]: the summary actions in order, each expanded over its payloads if it has any."""
    columns = [join(summary[:, [s]], payload) if has else summary[:, [s]] for s, has in enumerate(has_payload)]
    return torch.cat(columns, 1)


def log_policy(out: Tensors, mask: Tensor, has_payload: list[int]) -> Tensor:
    summary = out["policy"].masked_fill(~mask, -1e30).log_softmax(1)
    payload = out["payload_policy"].log_softmax(1) if "payload_policy" in out else None
    return spell_out(summary, payload, has_payload, torch.add)


def behaviour_policy(batch: Tensors, has_payload: list[int]) -> Tensor:
    mask, payload = batch["mask"].double(), batch.get("mu_payload")
    any_payload = None if payload is None else torch.full_like(payload, 1 / payload.shape[1])
    explore = spell_out(mask / mask.sum(1, keepdim=True), any_payload, has_payload, torch.mul)
    exploit = spell_out(batch["mu_summary"], payload, has_payload, torch.mul)
    return batch["epsilon"][:, None] * explore + (1 - batch["epsilon"][:, None]) * exploit


def targets(batch: Tensors, q: Tensor, value: Tensor, pi: Tensor, rho: Tensor, s: Settings) -> Tensor:
    """Computes Retrace targets as an explicit sum over later turns, to check acerlab's recursion independently."""
    trace = {
        "retrace": s.trace_lambda * rho.clamp(max=1),
        "importance": rho,
        "tree-backup": s.trace_lambda * pi,
        "q-lambda": torch.full_like(rho, s.trace_lambda),
    }[s.trace].tolist()
    reward, q, value = (s.reward_scale * batch["reward"]).tolist(), q.tolist(), value.tolist()
    offsets, result = batch["offsets"].tolist(), []
    for begin, end in pairwise(offsets):
        for t in range(begin, end):
            total, weight = q[t], 1.0
            for u in range(t, end):
                weight *= s.discount * trace[u] if u > t else 1.0
                total += weight * (reward[u] + (s.discount * value[u + 1] if u + 1 < end else 0.0) - q[u])
            result.append(total)
    return torch.tensor(result, dtype=torch.float64)


def grad(y: Tensor, xs: list[Tensor]) -> list[Tensor]:
    return list(torch.autograd.grad(y, xs, retain_graph=True, materialize_grads=True))


def projection(kg: Tensor, kk: Tensor, delta: float) -> Tensor:
    return torch.where(kk > 1e-12, ((kg - delta) / kk).clamp(min=0), 0.0)


def descent(
    params: Tensors, average: Tensors, batch: Tensors, has_payload: list[int], s: Settings
) -> tuple[Tensors, Tensors]:
    """Returns the gradient that is passed to Adam, and the intermediate values that a result file records."""
    mask, raw, weights = batch["mask"].bool(), heads(params, batch["belief"]), list(params.values())
    out = per_payload(raw, s)
    log_pi = log_policy(out, mask, has_payload)
    log_avg = log_policy(per_payload(heads(average, batch["belief"]), s), mask, has_payload)
    q_all = spell_out(out["q"], out.get("payload_q"), has_payload, torch.add)
    widths = torch.tensor([out["payload_q"].shape[1] if has else 1 for has in has_payload])
    taken = (widths.cumsum(0) - widths)[batch["summary"].long()] + batch.get("payload", 0)
    at = torch.arange(len(taken)), taken

    with torch.no_grad():
        pi, mu = log_pi.exp(), behaviour_policy(batch, has_payload)
        value, rho = (pi * q_all).sum(1), pi[at] / mu[at]
        q_ret = targets(batch, q_all[at], value, pi[at], rho, s)
        sampled = rho.clamp(max=s.truncation) * (q_ret - value)
        correction = (pi - s.truncation * mu).clamp(min=0) * (q_all - value[:, None])
    objective = (sampled * log_pi[at]).sum() + (correction * log_pi).sum()
    divergence = (log_avg.exp() * (log_avg - log_pi)).sum()
    entropy = -(log_pi.exp() * log_pi).sum()
    loss = s.critic_weight * ((q_ret - q_all[at]) ** 2).sum() - s.entropy_weight * entropy - objective

    scale = torch.zeros(1, dtype=torch.float64)
    if s.trust_region == "parameter":
        g, k = (torch.cat([x.flatten() for x in grad(y, weights)]) for y in (objective, divergence))
        scale = projection(k @ g, k @ k, s.trust_delta).reshape(1)
        loss = loss + scale[0] * divergence
    elif s.trust_region == "state":
        logits = [raw[h] for h in ("policy", "payload_policy") if h in raw]
        g, k = (torch.cat(grad(y, logits), 1) for y in (objective, divergence))
        scale = projection((k * g).sum(1), (k * k).sum(1), s.trust_delta)
        loss = loss + (scale[:, None] * k * torch.cat(logits, 1)).sum()
    return dict(zip(params, grad(loss, weights), strict=True)), {"q_ret": q_ret, "trust_scale": scale}


def run(arrays: Arrays, s: Settings) -> Arrays:
    tensors = {n: torch.from_numpy(a.astype(np.float64) if a.dtype == np.float32 else a) for n, a in arrays.items()}
    params, average, batch = (workload.group(tensors, p) for p in ("params.", "average.", "batch."))
    adam = torch.optim.Adam([p.requires_grad_() for p in params.values()], s.learning_rate)
    result: Tensors = {}
    for step in range(s.steps):
        gradient, seen = descent(params, average, batch, arrays["has_payload"].tolist(), s)
        if step == 0:
            result = seen | {f"gradient.{n}": g.clone() for n, g in gradient.items()}
        for name, p in params.items():
            p.grad = gradient[name]
        adam.step()
        for name, a in average.items():
            a.lerp_(params[name].detach(), 1 - s.average_decay)
    result |= {f"params.{n}": p for n, p in params.items()} | {f"average.{n}": a for n, a in average.items()}
    return {name: t.detach().numpy() for name, t in result.items()}


def errors(start: Arrays, expected: Arrays, actual: Arrays) -> dict[str, float]:
    """Returns |actual - expected| / |expected| per group of arrays. Weights are divided by how far they moved."""
    found = {}
    for key in TOLERANCE:
        names = [n for n in expected if n.split(".")[0] == key]
        if any(n not in actual or actual[n].size != expected[n].size for n in names):
            found[key] = float("inf")
            continue
        miss = sum(((actual[n].reshape(expected[n].shape) - expected[n]) ** 2).sum() for n in names)
        size = sum(((expected[n] - start.get(n, 0)) ** 2).sum() for n in names)
        found[key] = float(miss**0.5 / max(size**0.5, 1e-9))
    return found


def agrees(found: dict[str, float]) -> bool:
    return all(found[key] <= TOLERANCE[key] for key in found)


def verdict(found: dict[str, float]) -> str:
    return "  ".join(["agrees" if agrees(found) else "DIFFERS", *(f"{key} {e:.1e}" for key, e in found.items())])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("workload", type=Path)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--write", type=Path)
    mode.add_argument("--check", type=Path)
    args = parser.parse_args()
    arrays, settings = workload.load(args.workload)
    expected = run(arrays, settings)
    if args.write:
        workload.save(args.write, {n: a.astype(np.float32) for n, a in expected.items()}, settings)
        return 0
    found = errors(arrays, expected, workload.load(args.check)[0])
    print(verdict(found))
    return 0 if agrees(found) else 1


if __name__ == "__main__":
    sys.exit(main())
