"""Finds the values that a Python function can reach by name."""

import inspect
from contextlib import suppress
from functools import partial
from types import CodeType


def _names_in(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names_in(inner) for inner in code.co_consts if isinstance(inner, CodeType)))


def captured_by(function: object) -> dict[str, object]:
    """Returns the function's closure, defaults, bound arguments and the globals that it mentions, by name."""
    if isinstance(function, partial):
        return captured_by(function.func) | {"args": function.args} | function.keywords
    if inspect.ismethod(function):
        return captured_by(function.__func__) | {"self": function.__self__}
    if not inspect.isfunction(function):
        return {"self": function}
    code = function.__code__
    values = {name: function.__globals__[name] for name in _names_in(code) & function.__globals__.keys()}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # the variable has no value yet
            values[name] = cell.cell_contents
    return values | {"defaults": function.__defaults__} | (function.__kwdefaults__ or {})
