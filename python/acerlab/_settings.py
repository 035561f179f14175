"""Converts keyword arguments to the typed values that C++ takes. C++ declares the settings and checks their ranges."""

import enum
import numbers
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np

from acerlab import _core

PathLike: TypeAlias = str | os.PathLike[str]
Setting: TypeAlias = (
    Callable[[Any], Any]
    | float
    | PathLike
    | Sequence[float]
    | Sequence[str]
    | Mapping[str, float]
    | np.generic
    | np.ndarray[Any, Any]
    | None
)
Values: TypeAlias = dict[str, _core.Value]

LAST_SEED = 10**15


class Kind(enum.Enum):
    """The type of a setting. The members are in the order of lab::Type in lab/settings/value.h."""

    SWITCH = "True or False"
    INTEGER = "a whole number"
    REAL = "a number"
    TEXT = "text"
    COUNT_OR_PATH = "a whole number or a path"


class Keyword(NamedTuple):
    setting: str
    kind: Kind
    takes_list: bool = False

    def value(self, origin: str, given: object) -> _core.Value:
        """Converts `given`, which error messages call `origin`. Raises TypeError if it has the wrong type."""
        if self.setting == "network" and callable(given):
            from acerlab.nn import _setting

            return _setting(given)
        if isinstance(given, np.ndarray):
            given = given.tolist()
        if self.setting == "constants" and isinstance(given, Mapping):
            given = [f"{name}={value}" for name, value in given.items()]
        items = given if self.takes_list and isinstance(given, list | tuple | range) else [given]
        return _core.Value(origin, [self._item(origin, item) for item in items])

    def _item(self, origin: str, item: object) -> bool | int | float | str:
        if isinstance(item, np.ndarray | np.generic):
            item = item.tolist()
        match self.kind, item:
            case Kind.SWITCH, bool():
                return bool(item)
            case _, bool():
                pass
            case Kind.INTEGER | Kind.REAL | Kind.COUNT_OR_PATH, numbers.Integral():
                return int(item) if abs(int(item)) < 2**63 else str(item)  # C++ rejects the text as out of range
            case Kind.REAL, numbers.Real():
                return float(item)
            case Kind.TEXT | Kind.COUNT_OR_PATH, str() | os.PathLike():
                return path_text(origin, item)
        raise TypeError(f"{origin} cannot be {item!r}; give {self.kind.value}{', or a list' * self.takes_list}")


def keywords_of(options: Iterable[_core.Option]) -> dict[str, Keyword]:
    return {o.name.replace("-", "_"): Keyword(o.name, list(Kind)[o.type], o.takes_list) for o in options}


SETTINGS = keywords_of(_core.all_settings())
TASK = keywords_of(_core.dialogue_options())


def keywords_named(*names: str) -> dict[str, Keyword]:
    return {name: SETTINGS[name] for name in names}


def values_of(function: str, given: Mapping[str, object], keywords: Mapping[str, Keyword]) -> Values:
    """Converts the keyword arguments of `function`, skipping those that are None. Raises TypeError on unknown names."""
    values: Values = {}
    for name, value in given.items():
        if name not in keywords:
            meant = _core.nearest(ascii(name)[1:-1], list(keywords))
            raise TypeError(f"{function} does not take {name!r}" + (f"; did you mean {meant}?" if meant else ""))
        if value is None or (name == "constants" and value == {}):
            continue
        keyword = keywords[name]
        origin = f"--{keyword.setting}" if name.replace("_", "-") == keyword.setting else name
        if keyword.setting in values:
            raise TypeError(f"{origin} and {values[keyword.setting].origin} are one setting; keep one")
        values[keyword.setting] = keyword.value(origin, value)
    return values


def path_text(origin: str, path: object) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{origin} cannot be {path!r}; give text")
    text = os.fsdecode(path)
    if not text or re.search("[\0\ud800-\udfff]", text):
        raise ValueError(f"{origin} cannot be {text!r}; give some text, in Unicode and with no NUL")
    return text


def is_header(environment: object) -> TypeGuard[PathLike]:
    """Returns whether an environment is given as a world's header, and not as something of Gymnasium's."""
    return isinstance(environment, os.PathLike) or (
        isinstance(environment, str) and environment.endswith((".h", ".hh", ".hpp", ".cuh"))
    )


def with_world(header: PathLike, settings: Mapping[str, Setting]) -> dict[str, Setting]:
    if settings.get("world") is not None:
        raise TypeError("the world is named twice; keep one")
    return {**settings, "world": header}


def whole_number(origin: str, value: object, low: int, high: int) -> int:
    return Keyword(origin, Kind.INTEGER).value(origin, value).whole_number(low, high)
