"""Keywords, turned into the text that the command line would be given. C++ has the table, and reads the text."""

import enum
import numbers
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from acerlab import _core

PathLike: TypeAlias = str | os.PathLike[str]
Setting: TypeAlias = float | PathLike | Sequence[float] | Sequence[str] | np.generic | np.ndarray[Any, Any] | None
Flags: TypeAlias = dict[str, tuple[str, str]]

LAST_SEED = 10**15


class Kind(enum.Enum):
    """In the order of app::Setting::Type."""

    SWITCH = "True or False"
    INTEGER = "a whole number"
    REAL = "a number"
    TEXT = "text"
    COUNT_OR_PATH = "a whole number or a path"


class Keyword(NamedTuple):
    flag: str
    kind: Kind
    takes_list: bool = False
    of_task: bool = False
    help: str = ""

    def text(self, origin: str, value: object) -> str:
        """A TypeError if `value` is of the wrong kind."""
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if self.takes_list and isinstance(value, list | tuple | range):
            return ",".join(self._replace(takes_list=False).text(origin, item) for item in value)
        match self.kind, value:
            case Kind.SWITCH, bool():
                return str(value)
            case _, bool():
                pass
            case Kind.INTEGER | Kind.REAL | Kind.COUNT_OR_PATH, numbers.Integral():
                return str(int(value))
            case Kind.REAL, numbers.Real():
                return repr(float(value))
            case Kind.TEXT | Kind.COUNT_OR_PATH, str() | os.PathLike():
                text = os.fsdecode(value)
                if not text or re.search("[\0\ud800-\udfff]", text):
                    raise ValueError(f"{origin} cannot be {text!r}; give some text, in Unicode and with no NUL")
                return text
        raise TypeError(f"{origin} cannot be {value!r}; give {self.kind.value}{', or a list' * self.takes_list}")


SETTINGS = {
    flag.replace("-", "_"): Keyword(flag, list(Kind)[kind], takes_list, of_task, help)
    for flag, kind, takes_list, of_task, help in _core.settings()
    if flag != "gymnasium"
}
TASK = {name: keyword for name, keyword in SETTINGS.items() if keyword.of_task}


def some(*names: str) -> dict[str, Keyword]:
    return {name: SETTINGS[name] for name in names}


def flags_of(function: str, given: Mapping[str, object], keywords: Mapping[str, Keyword]) -> Flags:
    """None stands for a keyword that was not given."""
    flags: Flags = {}
    for name, value in given.items():
        if name not in keywords:
            meant = _core.nearest(ascii(name)[1:-1], list(keywords))
            raise TypeError(f"{function} does not take {name!r}" + (f"; did you mean {meant}?" if meant else ""))
        if value is None:
            continue
        keyword = keywords[name]
        origin = f"--{keyword.flag}" if name.replace("_", "-") == keyword.flag else name
        if keyword.flag in flags:
            raise TypeError(f"{origin} and {flags[keyword.flag][0]} are one setting; keep one")
        flags[keyword.flag] = origin, keyword.text(origin, value)
    return flags


def path_text(origin: str, path: object) -> str:
    return Keyword(origin, Kind.TEXT).text(origin, path)


def whole_number(origin: str, value: object, low: int, high: int) -> int:
    return _core.whole_number(origin, Keyword(origin, Kind.INTEGER).text(origin, value), low, high)
