"""Defines RL algorithms by a loss written in Python. A learner is one seed's network; several train side by side."""

import atexit
import inspect
import math
import re
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, TypeAlias, TypedDict, TypeVar, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from acerlab import _arrays, _core
from acerlab._core import Tensor
from acerlab._random import Random


def _computed(help_text: str) -> Tensor:
    """Returns a lazy, read-only attribute that calls the `Update` method of its name, or else reads a setting."""

    class Computed:
        __doc__ = help_text

        def __set_name__(self, owner: type, name: str) -> None:
            self.name = name

        def __get__(self, batch: "Batch | None", owner: type) -> object:
            if batch is None:
                return self
            if self.name not in batch._computed:
                method = getattr(batch._update, self.name, None)
                batch._computed[self.name] = method() if method else batch._update.hyperparameter(_dashed(self.name))
                batch._computed[self.name]._make_read_only()
                # The loss's hash sees only this name, so a release may change how the attribute is computed.
                _core.label(f"batch.{self.name}", batch._computed[self.name])
            return batch._computed[self.name]

        def __set__(self, batch: "Batch", value: object) -> None:
            raise AttributeError(f"batch.{self.name} is read-only, and nothing else would follow it; use a new name")

    return cast(Tensor, Computed())


def _read_only(x: Tensor) -> Tensor:
    x._make_read_only()
    return x


def _by_columns(x: Tensor, function: Callable[[Tensor], Tensor]) -> Tensor:
    """Applies a function of [learners, rows, columns] to a tensor whose rows have any shape."""
    return function(x) if x.ndim == 3 else function(x.reshape(*x.shape[:2], -1)).reshape(x.shape)


class Batch:
    """The transitions of one update, one row per turn in no particular order, with the network's outputs for them.

    The number of rows varies between updates, and every op adapts to it. Only what the loss reads is computed.
    """

    # These are the run's settings, each of shape [learners, 1, 1].
    discount = _computed("The discount factor, gamma.")
    trace_lambda = _computed("Lambda, the decay of the trace.")
    truncation = _computed("The cap on importance weights, c.")
    entropy_weight = _computed("The weight of the policy's entropy.")
    critic_weight = _computed("The weight of the critic's squared error.")

    # These have one column each.
    reward = _computed("The reward, multiplied by the setting `reward_scale`.")
    terminated = _computed("1 for the turn that ended its episode, unless a time limit did, and 0 for the others.")
    log_pi_taken = _computed("The log probability of the action taken, under the current policy.")
    q_taken = _computed("The Q value of the action taken.")
    ratio = _computed("The importance ratio of the action taken: its probability under `pi` over that under `mu`.")
    value = _computed("The value head if the network has one, and otherwise the mean of Q under the policy.")
    average_value = _computed("`value` under the moving average of the weights. It has no gradient.")
    entropy = _computed("The entropy of the current policy.")
    divergence = _computed("KL(average policy || current policy).")

    # These have one column per action, numbered as in Policy.probabilities.
    pi = _computed("The current policy.")
    log_pi = _computed("The log of `pi`. A masked action has -1e30, so that `pi * log_pi` is exactly 0 there.")
    q = _computed("The Q value of every action.")
    mu = _computed("The behaviour policy, exploration included.")
    average_log_pi = _computed("The log policy under the moving average of the weights. It has no gradient.")
    average_q = _computed("Q under the moving average of the weights, which is the target network of a DQN.")
    action = _computed("1 for the action taken, and 0 for the others.")
    mask = _computed("1 for the actions that were allowed.")

    observation = _computed("The observation, with one column per feature.")
    weights = _computed("All of the network's weights as [learners, 1, size], for use in a penalty.")

    def __init__(self, update: _core.Update, sizes: Mapping[str, int]) -> None:
        self._update = update
        ends = dict(zip(sizes, accumulate(sizes.values()), strict=True))
        self.parameters = {
            name: _read_only(update.learned()[..., end - sizes[name] : end]) for name, end in ends.items()
        }
        """The learner's own parameters by name, each of shape [learners, 1, size]."""
        self._computed: dict[str, Tensor] = {}
        self.random = Random._addressed(update.seeds(), update.batch_number())
        """Random numbers that follow from each learner's seed, and are new in every update."""

    @cached_property
    def heads(self) -> dict[str, Tensor]:
        """The heads that a module returns besides the algorithm's, by name."""
        return {name: _read_only(head) for name, head in self._update.heads().items()}

    @cached_property
    def average_heads(self) -> dict[str, Tensor]:
        """`heads` under the moving average of the weights. They have no gradient."""
        return {name: _read_only(head) for name, head in self._update.average_heads().items()}

    @cached_property
    def next_observation(self) -> Tensor:
        """The observation that followed each turn, or zeros if the turn `terminated`."""
        return _read_only(self.next(self.observation))

    def next(self, x: Tensor) -> Tensor:
        """Returns x as it is in the turn after each, or 0 if that one `terminated`. It has no gradient.

        That is so at the end of a segment too, since the batch holds the observation that followed it.
        """
        return _by_columns(x, self._update.next)

    def scan(self, x: Tensor, decay: Tensor | float, *, forwards: bool = False) -> Tensor:
        """Returns y, where y[t] = x[t] + decay[t] * y[t + 1], or y[t - 1] if `forwards`. It has no gradient.

        The sum stops where the episode or the segment does. With TD errors and discount * lambda, it gives GAE.
        """
        factors = decay if isinstance(decay, Tensor) else _core.where(self.discount, float(decay), float(decay))
        return _by_columns(x, lambda flat: self._update.scan(flat, factors, forwards))

    def report(self, **values: Tensor) -> None:
        """Adds the mean of each tensor to the run's diagnostics, under its keyword."""
        for name, value in values.items():
            if not isinstance(value, Tensor):
                raise TypeError(f"the report {name} is {type(value).__name__}; give a Tensor")
            self._update.report(name, value)

    def retrace(self, value: Tensor, q_taken: Tensor, ratio: Tensor | float) -> Tensor:
        """Returns Retrace targets, without gradient, using the run's discount, lambda and trace.

        Each argument has one column. Passing `value` as `q_taken` gives lambda-returns, and a ratio of 0 gives one-step
        TD targets. The run's diagnostics take the critic's loss and the share of truncated ratios from the last call.
        """
        for name, column in {"value": value, "q_taken": q_taken, "ratio": ratio}.items():
            if isinstance(column, Tensor) and column.shape[2:] != (1,):
                raise ValueError(f"{name} has the shape {column.shape}, with {column.shape[-1]} columns; give one")
        if not isinstance(ratio, Tensor) or not ratio.is_batch:
            ratio = _core.where(self.reward, ratio, ratio)  # broadcasts the ratio to every turn
        return self._update.retrace(value, q_taken, ratio)


Loss: TypeAlias = Callable[..., Tensor]
AnyLoss = TypeVar("AnyLoss", bound=Loss)

_learners: dict[str, tuple[Loss, dict[str, float], dict[str, int]]] = {}
# A loss keeps its module's tensors alive, which nanobind would report as leaks when the program ends.
atexit.register(_learners.clear)
own_keywords: set[str] = set()


def _dashed(name: str) -> str:
    return name.replace("_", "-")


def _keywords_of(loss: Loss) -> dict[str, float]:
    """Returns the parameters of `loss` that follow the batch, with their defaults."""
    parameters = list(inspect.signature(loss).parameters.values())
    if not parameters:
        raise TypeError(f"{loss.__name__} must take a Batch")
    options = _core.training_options() + _core.sweep_options()
    taken = {name for option in options for name in (option.name, option.alias)} - own_keywords
    taken |= {"environment", "callback", "progress", "tensorboard", "stand-in", "format", "loss", "module"}
    for parameter in parameters[1:]:
        name, default = parameter.name, parameter.default
        if isinstance(default, bool) or not isinstance(default, int | float) or not math.fabs(default) <= 1e30:
            raise TypeError(
                f"{name}, a parameter of {loss.__name__}, becomes a setting; give it a number as its default"
            )
        if _dashed(name) in taken or not re.fullmatch("[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
            raise ValueError(
                f"{name}, a parameter of {loss.__name__}, cannot be a new setting; "
                "give it a name in small letters that no setting has"
            )
    return {parameter.name: parameter.default for parameter in parameters[1:]}


class _Choices(TypedDict, total=False):
    like: str
    heads: str | None
    acting: str | None
    data: str | None
    parameters: Mapping[str, ArrayLike] | None


@overload
def learner(loss: AnyLoss, /, **choices: Unpack[_Choices]) -> AnyLoss: ...
@overload
def learner(**choices: Unpack[_Choices]) -> Callable[[AnyLoss], AnyLoss]: ...
def learner(
    loss: Loss | None = None,
    /,
    *,
    like: str = "acer",
    heads: str | None = None,
    acting: str | None = None,
    data: str | None = None,
    parameters: Mapping[str, ArrayLike] | None = None,
) -> Any:
    """Registers a function from a `Batch` to a loss as an algorithm. Its `algo` is the function's name with dashes.

    The loss is one number per learner, which Adam minimises. The function is traced and then replayed, so it runs once
    per group of learners, or on every update under `no_graph=True`. Its other parameters become settings. Each is
    passed as a number, or as a [learners, 1, 1] tensor if the learners of a group have different values.

    Args:
        loss: The function. Registering another of the same name replaces it.
        like: The built-in algorithm whose settings it has, and whose choices it makes unless the next three are given:
            "acer" (policy+q), "a2c-er" (policy+value), "a2c" (policy+value, on the latest data) or "dqn" (q).
        heads: "policy+q", "policy+value", "policy" or "q".
        acting: "sampled" from the policy, or "greedy". Both explore with epsilon, but for sampling without replay.
        data: "replay"; "latest", for one update on each step's episodes; or "epochs", for several passes over them.
        parameters: The first values of numbers that Adam trains along with the network, by name.
    """
    if loss is None:
        return partial(learner, like=like, heads=heads, acting=acting, data=data, parameters=parameters)
    name, keywords = _dashed(loss.__name__), _keywords_of(loss)
    first = {key: _arrays.floats(key, values).ravel() for key, values in (parameters or {}).items()}
    for key, values in first.items():
        if not values.size or not np.isfinite(values).all():
            raise ValueError(f"the parameter {key} needs at least one first value, and all must be finite")
    knobs = [(_dashed(keyword), default) for keyword, default in keywords.items()]
    _core.add_learner(name, like, heads, acting, data, knobs, [float(one) for each in first.values() for one in each])
    _learners[name] = loss, keywords, {key: values.size for key, values in first.items()}
    own_keywords.update(map(_dashed, keywords))
    return loss


def loss_of(name: str, update: _core.Update) -> Tensor:
    """Evaluates the loss registered as `name`. python/learners.cpp calls this."""
    function, keywords, sizes = _learners[name]
    given: dict[str, float | Tensor] = {}
    for keyword, default in keywords.items():
        first, *others = update.values(_dashed(keyword))
        if any(other != first for other in others):
            given[keyword] = update.hyperparameter(_dashed(keyword))
        else:
            given[keyword] = int(first) if isinstance(default, int) and first.is_integer() else first
    loss = function(Batch(update, sizes), **given)
    if not isinstance(loss, Tensor):
        raise TypeError(f"{function.__name__} returned {type(loss).__name__}; return a Tensor, the loss")
    if math.prod(loss.shape[1:]) != 1:
        raise ValueError(f"{function.__name__} returned the shape {loss.shape}; sum it to one number a learner")
    if not loss.depends_on_variables:
        raise ValueError(f"{function.__name__} returned a constant; build the loss from log_pi, q or value")
    return loss
