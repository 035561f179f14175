"""Implements acerlab.train and acerlab.sweep. docs/glossary.md defines snapshot, segment, study and variant."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, cast

from acerlab import _core
from acerlab._monitor import Callback, Monitor
from acerlab._run import Run
from acerlab._settings import (
    Keyword,
    PathLike,
    Setting,
    Values,
    is_header,
    keywords_of,
    path_text,
    values_of,
    with_world,
)

if TYPE_CHECKING:
    from acerlab._copies import Environment
    from acerlab._gymnasium import Source

Task: TypeAlias = "Environment | PathLike"

# These settings are derived from the environment, so they are not accepted as keywords.
FROM_ENVIRONMENT = ("gymnasium", "gymnasium-arguments", "world-digest")


def keywords_for(options: list[_core.Option], aliases: bool) -> dict[str, Keyword]:
    """Returns the accepted keywords. The aliases, such as `segments`, are for tasks other than dialogues."""
    keywords = keywords_of(option for option in options if option.name not in FROM_ENVIRONMENT)
    aliased = [option for option in options if option.alias and aliases]
    return keywords | {option.alias.replace("-", "_"): keywords[option.name.replace("-", "_")] for option in aliased}


def task_of(
    environment: "Task | None", settings: dict[str, Setting]
) -> tuple["Environment | None", dict[str, Setting]]:
    """Moves a world's header into the settings, and returns them after the Gymnasium environment, if there is one."""
    if is_header(environment):
        return None, with_world(environment, settings)
    return cast("Environment | None", environment), settings


def source_of(environment: "Environment") -> "Source":
    from acerlab._gymnasium import Source

    return Source(environment)


def naming(source: "Source") -> Values:
    return {"gymnasium": _core.Value("the environment", [source.name])}


def monitor_for(
    stack: ExitStack, progress: bool, callback: Callback | None, tensorboard: PathLike | None, has_success: bool
) -> Monitor:
    if callback is not None and not callable(callback):
        raise TypeError(f"the callback cannot be {callback!r}; give a function of a Snapshot")
    callbacks = [] if callback is None else [callback]
    if tensorboard is not None:
        from acerlab._tensorboard import TensorBoardLog

        log = TensorBoardLog(path_text("tensorboard", tensorboard), has_success)
        callbacks.insert(0, stack.enter_context(closing(log)))
    return Monitor(progress, callbacks, waits_for_snapshots=callback is not None)


def train(
    environment: "Task | None" = None,
    *,
    callback: Callback | None = None,
    progress: bool = True,
    tensorboard: PathLike | None = None,
    **settings: Setting,
) -> Run:
    """Trains as `acerlab train` does, with bit-identical results, and without holding the GIL.

    Ctrl-C, or an exception in the callback, stops the run with a checkpoint to `resume` from, and is then raised.

    Args:
        environment: A world's header, a Gymnasium id, a single or vector environment to copy, or a function that makes
            one. By default training is on simulated dialogues. With an environment, settings may be named with
            `segments` in place of `dialogues`, and `eval_episodes` in place of `eval_dialogues`.
        callback: Called with each `Snapshot`. If it returns False, the run stops with a checkpoint.
        progress: Whether to print progress to `sys.stderr`.
        tensorboard: A folder for TensorBoard's log of the snapshots.

    Raises:
        ValueError: A setting or a file is invalid. The message is the one that the command prints.
        TypeError: There is no such setting, or it takes another type.
        RuntimeError: Every seed diverged, or a GPU failed its start-up self-check.

    Settings:
    """
    if isinstance(name := settings.get("env"), str) and not name.isdigit():
        raise TypeError(f"env numbers a dialogue environment; a Gymnasium id comes first, as in train({name!r})")
    environment, settings = task_of(environment, settings)
    is_dialogue = environment is None and settings.get("world") is None
    values = values_of("train", settings, keywords_for(_core.training_options(), not is_dialogue))
    with ExitStack() as stack:
        monitor = monitor_for(stack, progress, callback, tensorboard, is_dialogue)
        with monitor.watching():
            source = None if environment is None else source_of(environment)
            found = _core.train_on(values | naming(source), monitor, source) if source else _core.train(values, monitor)

    run = Run._of(found)
    if monitor.error is None:
        return run
    if not run.complete:
        arguments = "" if is_dialogue else "environment, "
        monitor.error.add_note(f"To go on: acerlab.train({arguments}resume={str(run.path)!r})")
    raise monitor.error


def sweep(
    study: PathLike,
    environment: "Task | None" = None,
    *,
    network: Setting | Mapping[str, Setting] = None,
    callback: Callback | None = None,
    progress: bool = True,
    tensorboard: PathLike | None = None,
    **settings: Setting,
) -> Path | None:
    """Trains a study as `acerlab sweep` does. Here it may also name Gymnasium ids, and learners written in Python.

    Args:
        study: The study's TOML file.
        environment: An environment as for `train`, used by every variant.
        network: A network as for `train`, or a dict of them by name, to train every variant with each.
        callback: Called with each `Snapshot`, which has those seeds of one variant that train together. If it returns
            False, the sweep stops with checkpoints.
        progress: Whether to print progress to `sys.stderr`.
        tensorboard: A folder for TensorBoard's logs, one for each seed of each variant.
        **settings: The flags of the command.

    Returns:
        The study's folder; under MPI, None on every rank but the first.
    """
    environment, settings = task_of(environment, settings)
    path, keywords = path_text("the study", study), keywords_for(_core.sweep_options(), True)
    values = values_of("sweep", settings | {"network": None if isinstance(network, Mapping) else network}, keywords)
    if isinstance(network, Mapping):
        convert = keywords["network"].value
        named = [(path_text("a network's name", name), convert("--network", one)) for name, one in network.items()]
        values["network"] = _core.networks(named)
    own = None if environment is None else source_of(environment)
    source_named = cache(lambda name: own or source_of(name))  # the cache keeps each Source alive while C++ uses it
    with ExitStack() as stack:
        monitor = monitor_for(stack, progress, callback, tensorboard, has_success=False)
        try:
            with monitor.watching():
                return _core.sweep(path, values | (naming(own) if own else {}), monitor, source_named)
        except RuntimeError as stopped:
            if monitor.error or not monitor.should_stop():
                raise monitor.error or stopped from None
    return _core.sweep_folder(path, values)


if train.__doc__:
    train.__doc__ += "\n    ".join(
        f"    {option.name.replace('-', '_')}: {option.help}" + f" [{option.default_text}]" * bool(option.default_text)
        for option in _core.training_options()
        if option.name not in FROM_ENVIRONMENT
    )
