"""The ACER update as an expert would write it in PyTorch or JAX, as a speed baseline.

It uses float32, closed-form derivatives at the heads, and no Python loop over dialogues. It supports only the `retrace`
trace and the `parameter` trust region. docs/glossary.md defines payload, slot and cotangent.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import workload
from workload import Arrays, Settings

Value = Any  # a PyTorch or JAX array
Tree = dict[str, Any]


@dataclass(frozen=True)
class Ops:
    """The operations whose names or signatures differ between PyTorch and JAX."""

    relu: Callable[..., Value]
    exp: Callable[..., Value]
    sqrt: Callable[..., Value]
    sigmoid: Callable[..., Value]
    softplus: Callable[..., Value]
    log_softmax: Callable[..., Value]
    linear: Callable[..., Value]
    cap: Callable[..., Value]
    zeros_like: Callable[..., Value]
    vjp: Callable[..., Value]
    reverse_scan: Callable[..., Value]


def start(arrays: Arrays) -> Tree:
    params, average = workload.group(arrays, "params."), workload.group(arrays, "average.")
    zeros = {name: np.zeros_like(a) for name, a in params.items()}
    return {"params": params, "average": average, "m": zeros, "v": zeros, "step": np.float32(0)}


def prepare(arrays: Arrays, s: Settings) -> Arrays:
    """Returns the batch with index tables and μ(a_t). A trainer rebuilds these per batch; here they are not timed."""
    b = workload.group(arrays, "batch.")
    offsets, summary = b.pop("offsets").astype(np.int64), b.pop("summary")
    lengths = np.diff(offsets)
    turn = np.arange(lengths.max())[:, None]
    b["rows"] = np.minimum(offsets[:-1] + turn, offsets[1:] - 1)
    b["live"] = (turn < lengths).astype(np.float32)
    b["cell"] = np.concatenate([np.arange(n) * len(lengths) + i for i, n in enumerate(lengths)])
    b["mask"], b["has"] = b["mask"].astype(np.float32), arrays["has_payload"].astype(np.float32)
    actions, epsilon, each = np.eye(len(b["has"]), dtype=np.float32), b.pop("epsilon")[:, None], np.arange(len(summary))
    b["taken"] = actions[summary]
    b["explore"], b["exploit"] = epsilon * b["mask"] / total(b["mask"]), (1 - epsilon) * b.pop("mu_summary")
    explore, exploit = b["explore"][each, summary], b["exploit"][each, summary]
    if "payload" in b:
        payload, payloads, took = b.pop("payload"), b["mu_payload"].shape[1], b["has"][summary]
        explore = np.where(took, explore / payloads, explore)
        exploit = np.where(took, exploit * b["mu_payload"][each, payload], exploit)
        b["informs"], b["took"] = np.flatnonzero(b["has"]), took[:, None]
        b["spread"] = actions[b["informs"]]
        if s.payload_head == "slots":
            b["bits"] = workload.payload_bits(payloads.bit_length() - 1)
        b["taken_payload"] = b.get("bits", np.eye(payloads, dtype=np.float32)).T[payload] * b["took"]
    b["mu"] = (explore + exploit)[:, None]
    return b


def total(a: Value) -> Value:
    return a.sum(-1)[..., None]


@dataclass(frozen=True)
class Payload:
    """What the update needs from the payload head, which has one output per payload (joint) or per slot (slots)."""

    pi: Value  # the probability of each payload
    q: Value  # the Q value of each payload
    mean: Value  # the probability of each output
    average_mean: Value
    value: Value
    entropy: Value
    entropy_slope: Value  # minus the entropy's derivative with respect to each logit
    log_taken: Value
    q_taken_slope: Value  # the derivative of Q(a_t) with respect to each output
    by_output: Callable[[Value], Value]  # sums per-payload values into per-output values


def joint_head(x: Ops, out: Tree, avg: Tree, b: Tree) -> Payload:
    log_pi, q, taken = x.log_softmax(out["payload_policy"]), out["payload_q"], b["taken_payload"]
    pi = x.exp(log_pi)
    entropy = -total(pi * log_pi)
    return Payload(
        pi=pi,
        q=q,
        mean=pi,
        average_mean=x.exp(x.log_softmax(avg["payload_policy"])),
        value=total(pi * q),
        entropy=entropy,
        entropy_slope=pi * (log_pi + entropy),
        log_taken=total(taken * log_pi),
        q_taken_slope=taken,
        by_output=lambda w: w,
    )


def slots_head(x: Ops, out: Tree, avg: Tree, b: Tree) -> Payload:
    logits, q, taken = out["payload_policy"], out["payload_q"], b["taken_payload"]
    mean, log_norm = x.sigmoid(logits), total(x.softplus(logits))
    return Payload(
        pi=x.exp(logits @ b["bits"] - log_norm),
        q=q @ (b["bits"] - 0.5),
        mean=mean,
        average_mean=x.sigmoid(avg["payload_policy"]),
        value=total((mean - 0.5) * q),
        entropy=log_norm - total(mean * logits),
        entropy_slope=mean * (1 - mean) * logits,
        log_taken=total(taken * logits) - b["took"] * log_norm,
        q_taken_slope=taken - 0.5 * b["took"],
        by_output=lambda w: w @ b["bits"].T,
    )


def heads(x: Ops, params: Tree, h: Value) -> Tree:
    for layer in workload.trunk(params):
        h = x.relu(x.linear(h, params[f"{layer}.weight"], params[f"{layer}.bias"]))
    return {n: x.linear(h, params[f"{n}.weight"], params[f"{n}.bias"]) for n in workload.HEADS if f"{n}.bias" in params}


def retrace(x: Ops, b: Tree, s: Settings, rho: Value, q: Value, value: Value) -> Value:
    def back(carry: Value, row: tuple[Value, ...]) -> tuple[Value, Value]:
        reward, trace, q_t, value_t, live = row
        target = reward + s.discount * carry
        return live * (trace * (target - q_t) + value_t), target

    columns = s.reward_scale * b["reward"], s.trace_lambda * x.cap(rho[:, 0], 1.0), q[:, 0], value[:, 0]
    return x.reverse_scan(back, (*(c[b["rows"]] for c in columns), b["live"])).reshape(-1)[b["cell"]][:, None]


def cotangents(x: Ops, out: Tree, avg: Tree, b: Tree, s: Settings) -> tuple[Tree, Tree, Tree, Value]:
    """Returns the head gradients of the policy objective, the KL divergence and the remaining loss, then Q_ret."""
    off, has, taken = (b["mask"] - 1) * 1e30, b["has"], b["taken"]
    log_ps = x.log_softmax(out["policy"] + off)
    ps, avg_s, surprise = x.exp(log_ps), x.exp(x.log_softmax(avg["policy"] + off)), -log_ps * b["mask"]
    value, q, pi = total(ps * out["q"]), total(taken * out["q"]), total(taken * ps)
    p = (slots_head if "bits" in b else joint_head)(x, out, avg, b) if "payload_q" in out else None
    if p is not None:
        informs = total(ps * has)
        value, q = value + informs * p.value, q + total(p.q_taken_slope * out["payload_q"])
        pi, surprise = pi * x.exp(p.log_taken), surprise + has * p.entropy
    rho = pi / b["mu"]
    q_ret = retrace(x, b, s, rho, q, value)

    sampled, error = x.cap(rho, s.truncation) * (q_ret - value), 2 * s.critic_weight * (q - q_ret)
    ws = sampled * taken + (1 - has) * x.relu(ps - s.truncation * (b["explore"] + b["exploit"])) * (out["q"] - value)
    g, k = {}, {"policy": ps - avg_s}
    rest = {"policy": -s.entropy_weight * ps * (surprise - total(ps * surprise)), "q": error * taken}
    if p is not None:

        def cube(a: Value) -> Value:
            return a[:, b["informs"]][:, :, None]

        mu = cube(b["explore"]) / p.pi.shape[-1] + cube(b["exploit"]) * b["mu_payload"][:, None]
        w = x.relu(cube(ps) * p.pi[:, None] - s.truncation * mu) * (cube(out["q"] - value) + p.q[:, None])
        by_inform = w.sum(2)
        ws, mass = ws + by_inform @ b["spread"], sampled * b["took"] + total(by_inform)
        g["payload_policy"] = sampled * b["taken_payload"] + p.by_output(w.sum(1)) - p.mean * mass
        k["payload_policy"] = total(avg_s * has) * (p.mean - p.average_mean)
        rest |= {"payload_policy": s.entropy_weight * informs * p.entropy_slope, "payload_q": error * p.q_taken_slope}
    g["policy"] = ws - ps * total(ws)
    return g, k, rest, q_ret[:, 0]


def update(x: Ops, state: Tree, b: Tree, s: Settings) -> tuple[Tree, Tree]:
    """Returns the next state, and the intermediate values that a result file records for the first update."""
    params, average, step = state["params"], state["average"], state["step"] + 1
    out, pull = x.vjp(lambda p: heads(x, p, b["belief"]), params)
    at_g, at_k, at_rest, q_ret = cotangents(x, out, heads(x, average, b["belief"]), b, s)
    g, k, rest = (pull({h: c[h] if h in c else x.zeros_like(out[h]) for h in out})[0] for c in (at_g, at_k, at_rest))
    kg, kk = (sum((k[n] * other[n]).sum() for n in average) for other in (g, k))
    scale = (kk > 1e-12) * x.relu((kg - s.trust_delta) / (kk + 1e-30))
    gradient = {n: rest[n] - g[n] + scale * k[n] for n in params}
    m = {n: 0.9 * state["m"][n] + 0.1 * gradient[n] for n in params}
    v = {n: 0.999 * state["v"][n] + 0.001 * gradient[n] ** 2 for n in params}
    rate, unbias = s.learning_rate / (1 - 0.9**step), 1 / (1 - 0.999**step)
    params = {n: params[n] - rate * m[n] / (x.sqrt(v[n] * unbias) + 1e-8) for n in params}
    average = {n: s.average_decay * a + (1 - s.average_decay) * params[n] for n, a in average.items()}
    seen = {"q_ret": q_ret, "trust_scale": scale} | {f"gradient.{n}": a for n, a in gradient.items()}
    return {"params": params, "average": average, "m": m, "v": v, "step": step}, seen
