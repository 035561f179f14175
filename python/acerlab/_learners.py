"""Learners whose loss is a Python function."""

import inspect
import math
import re
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, TypeAlias, TypeVar, overload

from acerlab import _core
from acerlab._core import Tensor


class Batch:
    """The turns of one update, a row each and in no order, and what the learner's network makes of them.

    Tensors are [learners, turns, actions], in the columns of `Policy.probabilities`, unless they say otherwise. The
    number of turns changes from update to update, and every op follows it. Only what a loss reads is computed.

    Attributes:
        discount, trace_lambda, truncation, entropy_weight, critic_weight: The settings, [learners, 1, 1] each.
    """

    def __init__(self, update: _core.Update) -> None:
        self._update = update
        self.discount, self.trace_lambda, self.truncation, self.entropy_weight, self.critic_weight = update.scalars()

    @cached_property
    def log_pi(self) -> Tensor:
        """Of the current policy. A masked action has -1e30, so that its probability times this is exactly 0."""
        return self._update.log_pi(False)

    @cached_property
    def q(self) -> Tensor:
        return self._update.q(False)

    @cached_property
    def value(self) -> Tensor:
        """One column: the value head if the network has one, and otherwise the mean of Q under the policy."""
        if self._update.has_value_head():
            return self._update.value_head()
        return (_core.exp(self.log_pi) * self.q).sum(-1)

    @cached_property
    def average_log_pi(self) -> Tensor:
        """A constant, from the moving average of the weights."""
        return self._update.log_pi(True)

    @cached_property
    def average_q(self) -> Tensor:
        """The same for a network like DQN's, whose target network that is."""
        return self._update.q(True)

    @cached_property
    def mu(self) -> Tensor:
        """The probabilities that the behaviour policy had, exploration included."""
        return self._update.mu()

    @cached_property
    def action(self) -> Tensor:
        """1 for the action taken, and 0 for the others."""
        return self._update.action()

    @cached_property
    def mask(self) -> Tensor:
        """1 for the actions that were allowed."""
        return self._update.mask()

    @cached_property
    def reward(self) -> Tensor:
        """One column, times `reward_scale`."""
        return self._update.reward()

    @cached_property
    def observation(self) -> Tensor:
        """A column for each of its cells."""
        return self._update.observation()

    @property
    def weights(self) -> Tensor:
        """[learners, 1, size]: all of the network's, for a penalty on them."""
        return self._update.weights()

    def taken(self, x: Tensor) -> Tensor:
        """The column of the action taken."""
        return (self.action * x).sum(-1)

    def retrace(self, value: Tensor, q_taken: Tensor, ratio: Tensor) -> Tensor:
        """Retrace's targets, a constant, under the run's discount, λ and trace. Each argument has one column.

        With `value` for `q_taken` they are λ-returns. With a λ of 0 they are reward + discount * the next turn's
        `value`. The run's diagnostics take the critic's loss and the truncated share from the last call.
        """
        # Only tree backup reads the probability of the action.
        pi_taken = _core.exp(self.taken(self.log_pi)) if self._update.backs_up_tree() else ratio
        return self._update.retrace(value, q_taken, pi_taken, ratio)


Loss: TypeAlias = Callable[..., Tensor]
AnyLoss = TypeVar("AnyLoss", bound=Loss)

_learners: dict[str, tuple[Loss, list[str]]] = {}
_own_keywords: set[str] = set()


def _dashed(name: str) -> str:
    return name.replace("_", "-")


def _keywords_of(loss: Loss) -> dict[str, float]:
    """The parameters after the batch, with their defaults."""
    parameters = list(inspect.signature(loss).parameters.values())
    if not parameters:
        raise TypeError(f"{loss.__name__} must take a Batch")
    options = _core.training_options() + _core.sweep_options()
    taken = {option.name for option in options} - _own_keywords
    taken |= {"environment", "callback", "progress", "tensorboard", "stand-in", "eval-episodes"}
    for parameter in parameters[1:]:
        name, usual = parameter.name, parameter.default
        if isinstance(usual, bool) or not isinstance(usual, int | float) or not math.fabs(usual) <= 1e30:
            raise TypeError(f"{name}, a parameter of {loss.__name__}, becomes a setting; give it a number as its default")
        if _dashed(name) in taken or "segments" in name or not re.fullmatch("[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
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

    Args:
        loss: The function. One of the same name replaces it.
        like: The algorithm whose heads, way of acting and defaults it has: "acer" (a policy and Q), "a2c-er" (a policy
            and V), "a2c" (the same, on-policy) or "dqn" (Q).
    """
    if loss is None:
        return partial(learner, like=like)
    name, keywords = _dashed(loss.__name__), _keywords_of(loss)
    _core.add_learner(name, like, [(_dashed(keyword), usual) for keyword, usual in keywords.items()])
    _learners[name] = loss, list(keywords)
    _own_keywords.update(map(_dashed, keywords))
    return loss


def loss_of(name: str, update: _core.Update) -> Tensor:
    """What C++ calls."""
    function, keywords = _learners[name]
    loss = function(Batch(update), **{keyword: update.knob(_dashed(keyword)) for keyword in keywords})
    if not isinstance(loss, Tensor):
        raise TypeError(f"{function.__name__} returned {type(loss).__name__}; return a Tensor, the loss")
    if loss.shape[1:] != (1, 1):
        raise ValueError(f"{function.__name__} returned the shape {loss.shape}; sum it to one number a learner")
    if not loss.depends_on_variables:
        raise ValueError(f"{function.__name__} returned a constant; build the loss from log_pi, q or value")
    return loss
