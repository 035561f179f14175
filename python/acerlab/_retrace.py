"""Implements acerlab.retrace for NumPy arrays, and acerlab.tensor.retrace for tensors."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acerlab import _arrays, _core
from acerlab._core import Tensor
from acerlab._settings import Values, keywords_named, values_of


def _settings(discount: float, trace_lambda: float, trace: str, has_pi_taken: bool) -> Values:
    keywords = {"discount": discount, "trace_lambda": trace_lambda, "trace": trace}
    settings = values_of("retrace", keywords, keywords_named(*keywords))
    if not has_pi_taken and str(trace).strip().lower().startswith("tree"):
        raise ValueError("the tree-backup trace needs pi_taken")
    return settings


def _each(name: str, values: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if values.shape not in ((), shape):
        raise ValueError(f"{name} has the shape {values.shape}; give one number, or the shape {shape}")
    return np.broadcast_to(values, shape).flatten()


def retrace(
    rewards: ArrayLike,
    q_taken: ArrayLike,
    values: ArrayLike,
    ratios: ArrayLike,
    *,
    bootstrap: ArrayLike = 0.0,
    lengths: ArrayLike | None = None,
    discount: float = 0.99,
    trace_lambda: float = 1.0,
    trace: str = "retrace",
    pi_taken: ArrayLike | None = None,
) -> NDArray[np.float32]:
    """Computes Retrace targets (Munos et al. 2016) with the kernel that training uses.

        Qret[t] = rewards[t] + discount * (values[t+1] + c[t+1] * (Qret[t+1] - q_taken[t+1]))

    where c = trace_lambda * min(1, ratios). At the last step, `bootstrap` replaces the term that is discounted.

    Args:
        rewards: [..., steps], with time last. Each is earned by the action of its step.
        q_taken: [..., steps]: the Q value of the action taken.
        values: [..., steps]: the expectation of Q under the current policy.
        ratios: [..., steps]: the action's probability under the current policy over that under the behaviour policy.
        bootstrap: [...]: the value of the state after the last step; 0 if it is terminal.
        lengths: [...]: the number of valid steps of each padded sequence. Padding is not read, and its target is 0.
        discount: From 0 to 1.
        trace_lambda: From 0 to 1.
        trace: "retrace", "importance" (c = ratios), "tree-backup" (c = trace_lambda * pi_taken) or "q-lambda" (c =
            trace_lambda).
        pi_taken: The probability of the action taken, which only "tree-backup" needs.

    Returns:
        The targets, in the shape of `rewards`.
    """
    settings = _settings(discount, trace_lambda, trace, pi_taken is not None)
    given = {"rewards": rewards, "q_taken": q_taken, "values": values, "ratios": ratios}
    given["pi_taken"] = ratios if pi_taken is None else pi_taken
    arrays = {name: _arrays.floats(name, array) for name, array in given.items()}
    shape = arrays["rewards"].shape
    if not shape:
        raise ValueError("rewards needs an axis of steps")
    for name, array in arrays.items():
        if array.shape != shape:
            raise ValueError(f"{name} has the shape {array.shape}, and rewards {shape}; give them one shape")

    ends = _each("bootstrap", _arrays.floats("bootstrap", bootstrap), shape[:-1])
    counts = _each("lengths", _arrays.integers("lengths", shape[-1] if lengths is None else lengths), shape[:-1])
    if 0 in shape:
        return np.zeros(shape, np.float32)
    tensors = [_core.borrow(array.reshape(len(ends), -1)) for array in (*arrays.values(), ends)]
    return np.from_dlpack(_core.retrace(settings, tensors, counts.tolist())).astype(np.float32).reshape(shape)


def retrace_tensors(
    rewards: Tensor,
    q_taken: Tensor,
    values: Tensor,
    ratios: Tensor,
    *,
    bootstrap: Tensor | float = 0.0,
    lengths: ArrayLike | None = None,
    discount: float = 0.99,
    trace_lambda: float = 1.0,
    trace: str = "retrace",
    pi_taken: Tensor | None = None,
) -> Tensor:
    """Computes `acerlab.retrace` on [learners, segments, steps] tensors, on their device and without gradient.

    `bootstrap` has one column, and `lengths` is on the host: [learners, segments].
    """
    settings = _settings(discount, trace_lambda, trace, pi_taken is not None)
    counts = _arrays.integers("lengths", rewards.shape[2] if lengths is None else lengths)
    ends = _core.where(rewards[..., 0], bootstrap, bootstrap)  # broadcasts a plain number to a column on the device
    tensors = [rewards, q_taken, values, ratios, ratios if pi_taken is None else pi_taken, ends]
    return _core.retrace(settings, tensors, _each("lengths", counts, rewards.shape[:2]).tolist())
