"""Describes a Gymnasium environment's arguments and wrappers as text, which a run saves to identify its task."""

import enum
import inspect
import zlib
from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from types import CodeType, SimpleNamespace
from typing import Any

import numpy as np

from acerlab._captured import captured_by
from acerlab._copies import Env, VectorEnv, is_standard, layers_of, rows_of

LONGEST_VALUE = 40
# These wrappers only observe or check an environment, so their presence does not change the task.
OBSERVERS = {
    "DictInfoToList",
    "HumanRendering",
    "OrderEnforcing",
    "PassiveEnvChecker",
    "RecordEpisodeStatistics",
    "RecordVideo",
    "RenderCollection",
}
IGNORED_ARGUMENTS = {
    "env",
    "env_fns",
    "render_mode",
    "closed",
    "copy",
    "vectorization_mode",
    "vector_kwargs",
    "wrappers",
}
Scalar = bool | int | float | str | enum.Enum | np.generic | None


def _text(value: object, depth: int = 10) -> str | None:
    """Returns `value` as text that is identical in every process, or None if it has no such form."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Scalar):
        return repr(value)
    if depth == 0:
        return None
    if isinstance(value, partial):
        value = [value.func, value.args, value.keywords]
    elif inspect.isfunction(value):
        value = [value.__code__, _settings_of(value)]
    elif isinstance(value, CodeType):
        value = _instructions(value)
    elif is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, SimpleNamespace | Namespace):
        value = vars(value)
    elif inspect.isbuiltin(value) or isinstance(value, np.ufunc):
        return value.__name__
    if isinstance(value, set | frozenset):
        value = sorted(value, key=repr)
    if isinstance(value, Mapping):
        value = sorted(value.items(), key=lambda item: repr(item[0]))
    if isinstance(value, list | tuple):
        return f"[{', '.join(_text(item, depth - 1) or '?' for item in value)}]"
    return None


def _instructions(code: CodeType) -> list[object]:
    """Returns the bytecode with its constants and names, which comments and layout do not affect."""
    return [code.co_code.hex(), code.co_consts, code.co_names]


def _settings_of(function: object) -> dict[str, object]:
    """Returns what a function captures, except lists, dicts and sets, which are more often logs than settings."""
    return {name: value for name, value in captured_by(function).items() if not isinstance(value, list | dict | set)}


def _values_of(layer: Any, is_core: bool) -> dict[str, object]:
    """Returns the constructor arguments that `layer` kept and, unless it is a standard wrapper, its public scalars."""
    own = vars(layer)
    is_open = is_core or not is_standard(layer)
    values = {name: value for name, value in own.items() if is_open and name[0] != "_" and isinstance(value, Scalar)}
    for name in inspect.signature(type(layer).__init__).parameters:
        if (kept := name if name in own else f"_{name}") in own:
            values[name] = own[kept]
    given = layer.spec.kwargs if is_core and layer.spec else getattr(layer, "_saved_kwargs", {})
    return dict(given) | values


def _items(env: Env | VectorEnv) -> Iterator[str]:
    *wrappers, core = layers_of(env)
    for layer in (*wrappers, core):
        if (kind := type(layer).__name__) in OBSERVERS:
            continue
        if layer is not core:
            yield kind
        for name, value in _values_of(layer, layer is core).items():
            if name not in IGNORED_ARGUMENTS and (text := _text(value)) is not None:
                text = text if len(text) <= LONGEST_VALUE else f"#{zlib.crc32(text.encode(errors='replace')):08x}"
                yield f"{name}={text}" if layer is core else f"{kind}.{name}={text}"
    for row in rows_of(env):
        yield from _items(row)


def arguments_of(one: Env | VectorEnv, other: Env | VectorEnv) -> str:
    """Describes two copies just reset with one seed. Values that differ between them are state, and are omitted."""
    items = set(_items(one)) & set(_items(other))
    return "; ".join(sorted(item.replace("; ", ";") for item in items)) or "no arguments"
