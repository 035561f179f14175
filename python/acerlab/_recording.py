"""Records a step as a graph, which replays without Python."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Generic, TypeVar

from acerlab import _core
from acerlab._arrays import gpu_of
from acerlab._captured import captured_by
from acerlab._core import Tensor

Result = TypeVar("Result")


class Recording(Generic[Result]):
    """A recorded step. Call it to replay the step, print it to see its graph, or give it to `acerlab.profile`.

    A call returns what the step returned. Those are the same tensors each time, with the latest replay's values.
    """

    __slots__ = ("_recording", "_result")

    def __init__(self, recording: _core.Recording, result: Result) -> None:
        self._recording, self._result = recording, result

    def __call__(self) -> Result:
        self._recording.replay()
        return self._result

    def __str__(self) -> str:
        return self._recording.as_text()

    @property
    def launches(self) -> int:
        """The number of launches in one replay."""
        return self._recording.launches

    def dot(self) -> str:
        """Returns the graph in the DOT language, which Graphviz draws."""
        return self._recording.as_dot()


def _tensors_in(value: object, depth: int, path: tuple[object, ...] = ()) -> dict[tuple[object, ...], Tensor]:
    """Returns the tensors within `depth` items or attributes of `value`, by the path that leads to each."""
    if isinstance(value, Tensor):
        return {path: value}
    if depth == 0 or inspect.ismodule(value):
        return {}
    if isinstance(value, list | tuple):
        value = dict(enumerate(value))
    parts = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    return {at: x for key, part in parts.items() for at, x in _tensors_in(part, depth - 1, (*path, key)).items()}


def record(step: Callable[[], Result], device: str = "cpu", *, fuse: bool = True) -> Recording[Result]:
    """Traces `step` once without running its ops, and returns a function that replays them without Python.

    On a GPU a replay is one CUDA graph launch. Python numbers are frozen, so `assign` changing values to tensors.
    An op whose result is neither returned, stored nor assigned is left out.
    With `fuse=False` each op keeps a launch of its own, which gives the same bits.
    """
    before = _tensors_in(captured_by(step), 3)
    results: list[Result] = []
    recording = _core.Recording(gpu_of(device), lambda: results.append(step()), fuse)
    after = _tensors_in(captured_by(step), 3)
    replaced = [recording.has_input(x) for at, x in before.items() if after.get(at, x) is not x]
    del before
    if recording.has_dropped_an_input or any(replaced):
        raise ValueError(
            "the step replaces a tensor that it reads, as x = x + 1 does, and a replay would read the old one again; "
            "write in place, as x += 1 and x.assign(x + 1) do"
        )
    return Recording(recording, results[0])


@contextmanager
def scope(name: str) -> Iterator[None]:
    """Names the ops in a `with` block or a decorated function, and their derivatives, in profiles and graphs."""
    with closing(_core.Scope(name)):
        yield
