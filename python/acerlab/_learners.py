"""Learners whose loss is a Python function."""

import inspect
import math
import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias, TypeVar, cast, overload

from acerlab import _core
from acerlab._core import Tensor


def _computed(help_text: str) -> Tensor:
    """A read-only attribute, which C++ computes when it is first read. It is a hyperparameter unless Update has its name."""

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
            return batch._computed[self.name]

        def __set__(self, batch: "Batch", value: object) -> None:
            raise AttributeError(f"batch.{self.name} is read-only, and nothing else would follow it; use a new name")

    return cast(Tensor, Computed())


class Batch:
    """The turns of one update, a row each and in no order, and what the learner's network makes of them.

    The number of turns changes from update to update, and every op follows it. Only what a loss reads is computed.
    """

    # The run's settings, [learners, 1, 1] each.
    discount = _computed("Gamma.")
    trace_lambda = _computed("Lambda, the decay of the trace.")
    truncation = _computed("c, the cap on importance weights.")
    entropy_weight = _computed("The weight of the policy's entropy.")
    critic_weight = _computed("The weight of the critic's squared error.")

    # One column each.
    reward = _computed("Times `reward_scale`.")
    log_pi_taken = _computed("The log probability of the action taken, under the current policy.")
    q_taken = _computed("Q of the action taken.")
    ratio = _computed("The probability of the action taken, over that under the behaviour policy.")
    value = _computed("The value head if the network has one, and otherwise the mean of Q under the policy.")
    entropy = _computed("Of the current policy.")
    divergence = _computed("KL(average policy || current policy).")

    # A column for every action, as in Policy.probabilities.
    pi = _computed("The current policy.")
    log_pi = _computed("A masked action has -1e30, so that its probability times this is exactly 0.")
    q = _computed("Q of every action.")
    mu = _computed("The behaviour policy, exploration included.")
    average_log_pi = _computed("A constant, from the moving average of the weights.")
    average_q = _computed("The same for a network like DQN's, whose target network that is.")
    action = _computed("1 for the action taken, and 0 for the others.")
    mask = _computed("1 for the actions that were allowed.")

    observation = _computed("A column for each of its cells.")
    weights = _computed("[learners, 1, size]: all of the network's, for a penalty on them.")

    def __init__(self, update: _core.Update) -> None:
        self._update = update
        self._computed: dict[str, Tensor] = {}

    def retrace(self, value: Tensor, q_taken: Tensor, ratio: Tensor | float) -> Tensor:
        """Retrace's targets, a constant, under the run's discount, lambda and trace. Each argument has one column.

        With `value` for `q_taken` they are lambda-returns, and with a ratio of 0 the reward plus the discounted `value`
        of the next turn. The run's diagnostics take the critic's loss and the truncated share from the last call.
        """
        for name, column in {"value": value, "q_taken": q_taken, "ratio": ratio}.items():
            if isinstance(column, Tensor) and column.shape[2] != 1:
                raise ValueError(f"{name} has {column.shape[2]} columns; give one")
        if not isinstance(ratio, Tensor) or not ratio.is_batch:
            ratio = _core.where(self.reward, ratio, ratio)  # the same for every turn
        return self._update.retrace(value, q_taken, ratio)


Loss: TypeAlias = Callable[..., Tensor]
AnyLoss = TypeVar("AnyLoss", bound=Loss)

_learners: dict[str, tuple[Loss, dict[str, float]]] = {}
own_keywords: set[str] = set()


def _dashed(name: str) -> str:
    return name.replace("_", "-")


def _keywords_of(loss: Loss) -> dict[str, float]:
    """The parameters after the batch, with their defaults."""
    parameters = list(inspect.signature(loss).parameters.values())
    if not parameters:
        raise TypeError(f"{loss.__name__} must take a Batch")
    options = _core.training_options() + _core.sweep_options()
    taken = {name for option in options for name in (option.name, option.alias)} - own_keywords
    taken |= {"environment", "callback", "progress", "tensorboard", "stand-in", "format"}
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


@overload
def learner(loss: AnyLoss, /, *, like: str = "acer") -> AnyLoss: ...
@overload
def learner(*, like: str) -> Callable[[AnyLoss], AnyLoss]: ...
def learner(loss: Loss | None = None, /, *, like: str = "acer") -> Any:
    """Makes a function from a `Batch` to a loss into an algorithm, which `algo` names as the function is, with dashes.

    The loss is one number a learner, and Adam descends it. The function is traced into the recorded step, so it runs
    once for each group of learners, or on every update under `no_graph=True`. Its other parameters become settings.
    Each is given as a number, or as a tensor [learners, 1, 1] if the learners of a group have different values.

    Args:
        loss: The function. One of the same name replaces it.
        like: The algorithm whose heads, way of acting and defaults it has: "acer" (a policy and Q), "a2c-er" (a policy
            and V), "a2c" (the same, on-policy) or "dqn" (Q).
    """
    if loss is None:
        return partial(learner, like=like)
    name, keywords = _dashed(loss.__name__), _keywords_of(loss)
    _core.add_learner(name, like, [(_dashed(keyword), default) for keyword, default in keywords.items()])
    _learners[name] = loss, keywords
    own_keywords.update(map(_dashed, keywords))
    return loss


def loss_of(name: str, update: _core.Update) -> Tensor:
    """What C++ calls."""
    function, keywords = _learners[name]
    given: dict[str, float | Tensor] = {}
    for keyword, default in keywords.items():
        first, *others = update.values(_dashed(keyword))
        if any(other != first for other in others):
            given[keyword] = update.hyperparameter(_dashed(keyword))
        else:
            given[keyword] = int(first) if isinstance(default, int) and first.is_integer() else first
    loss = function(Batch(update), **given)
    if not isinstance(loss, Tensor):
        raise TypeError(f"{function.__name__} returned {type(loss).__name__}; return a Tensor, the loss")
    if loss.shape[1:] != (1, 1):
        raise ValueError(f"{function.__name__} returned the shape {loss.shape}; sum it to one number a learner")
    if not loss.depends_on_variables:
        raise ValueError(f"{function.__name__} returned a constant; build the loss from log_pi, q or value")
    return loss
