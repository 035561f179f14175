from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from acerlab._monitor import Monitor
from acerlab._worlds import World

_Values: TypeAlias = Mapping[str, Value]
_Score: TypeAlias = tuple[float, float, float]
_SeedScores: TypeAlias = list[tuple[int, float, float, float]]
_Floats: TypeAlias = NDArray[np.float32]
_Bools: TypeAlias = NDArray[np.bool_]
_Integers: TypeAlias = NDArray[np.int64]

version: str

class Value:
    origin: str
    def __init__(self, origin: str, items: Sequence[bool | int | float | str], /) -> None: ...
    def whole_number(self, low: float, high: float, /) -> int: ...

class Option:
    name: str
    help: str
    usual: str
    takes_list: bool
    heading: str
    type: int

class Setting(Option):
    values: str
    effect: int
    readers: list[str]

class Run:
    folder: Path
    complete: bool
    seconds: float
    seeds: list[int]
    snapshots: dict[int, _SeedScores]

class Evaluation:
    mean: _Score
    scores: _SeedScores
    summary_actions: list[str]
    taken: list[int]
    slots_per_inform: float
    def handcrafted(self) -> _Score: ...

def all_settings() -> list[Setting]: ...
def task_options() -> list[Option]: ...
def training_options() -> list[Option]: ...
def evaluation_options() -> list[Option]: ...
def chat_options() -> list[Option]: ...
def nearest(word: str, names: Sequence[str], /) -> str: ...
def evaluate(policy: str, settings: _Values, /) -> Evaluation: ...
def evaluate_seed(run: str, seed: int, settings: _Values, /) -> Evaluation: ...
def train(settings: _Values, monitor: Monitor, /) -> Run: ...
def train_on_worlds(
    settings: _Values,
    monitor: Monitor,
    make: Callable[[], World],
    cells: Sequence[str],
    max_cells: int,
    actions: Sequence[str],
    horizon: int,
    /,
) -> Run: ...
def retrace(
    settings: _Values,
    rewards: _Floats,
    q_taken: _Floats,
    values: _Floats,
    ratios: _Floats,
    pi_taken: _Floats,
    bootstrap: _Floats,
    lengths: _Integers,
    /,
) -> _Floats: ...

class _Spaces:
    @property
    def cells(self) -> list[str]: ...
    @property
    def summary_actions(self) -> list[str]: ...
    @property
    def payload_slots(self) -> list[str]: ...
    @property
    def firsts(self) -> list[int]: ...
    def action_name(self, number: int, /) -> str: ...

class SavedPolicy(_Spaces):
    def __init__(self, run: str, settings: _Values, /) -> None: ...
    @property
    def seed(self) -> int: ...
    @property
    def path(self) -> Path: ...
    @property
    def run(self) -> Path: ...
    @property
    def domains(self) -> list[str]: ...
    @property
    def heads(self) -> list[str]: ...
    @property
    def nodes(self) -> int: ...
    @property
    def acting_nodes(self) -> int: ...
    def predict(self, observations: _Floats, masks: _Bools, /) -> _Integers: ...

class Dialogues(_Spaces):
    def __init__(self, settings: _Values, count: int, /) -> None: ...
    def seed(self, seed: int, test: bool, /) -> None: ...
    def reset(self) -> _Floats: ...
    def step(self, actions: _Integers, /) -> tuple[_Floats, NDArray[np.float64], _Bools, _Bools]: ...
    def masks(self) -> _Bools: ...

class Chat:
    def __init__(self, run: str, settings: _Values, /) -> None: ...
    def answer(self, line: str, /) -> str: ...
    def save(self) -> str: ...
