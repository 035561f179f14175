"""acerlab.train."""

from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from acerlab import _core
from acerlab._monitor import Callback, Monitor
from acerlab._run import Run
from acerlab._settings import PathLike, Setting, Values, keywords_of, path_text, values_of
from acerlab._spaces import numbered

if TYPE_CHECKING:
    from acerlab._worlds import Environment

OPTIONS = [option for option in _core.training_options() if option.name != "gymnasium"]
KEYWORDS = keywords_of(OPTIONS)

# Where there are no dialogues, training counts segments and a test counts episodes.
GYM_KEYWORDS = KEYWORDS | {
    name.replace("dialogues", "episodes" if name.startswith("eval") else "segments"): keyword
    for name, keyword in KEYWORDS.items()
}


def train(
    environment: "Environment | None" = None,
    *,
    callback: Callback | None = None,
    progress: bool = True,
    tensorboard: PathLike | None = None,
    **settings: Setting,
) -> Run:
    """Trains as `acerlab train` does, to the same bits, and without holding the GIL.

    Ctrl-C, or an exception in the callback, stops the run with a checkpoint to `resume` from, and is then raised.

    Args:
        environment: A Gymnasium id, an environment to copy, or a function that makes one. Without it, training is
            on simulated dialogues. With it, `segments` stands for `dialogues` in the settings' names, and
            `eval_episodes` for `eval_dialogues`.
        callback: Is given each `Snapshot`. If it returns False, the run stops with a checkpoint.
        progress: Whether to write to `sys.stderr` what the command does.
        tensorboard: A folder for TensorBoard's log of the snapshots.

    Raises:
        ValueError: A setting or a file is bad. The message is the command's.
        TypeError: There is no such setting, or it takes another type.
        RuntimeError: Training diverged, or a GPU failed its check.

    Settings:
    """
    if isinstance(name := settings.get("env"), str) and not name.isdigit():
        raise TypeError(f"env numbers a dialogue environment; a Gymnasium id comes first, as in train({name!r})")
    values = values_of("train", settings, KEYWORDS if environment is None else GYM_KEYWORDS)
    if callback is not None and not callable(callback):
        raise TypeError(f"the callback cannot be {callback!r}; give a function of a Snapshot")
    with ExitStack() as stack:
        callbacks = [] if callback is None else [callback]
        if tensorboard is not None:
            from acerlab._tensorboard import TensorBoardLog

            callbacks.insert(0, stack.enter_context(closing(TensorBoardLog(path_text("tensorboard", tensorboard)))))
        monitor = Monitor(progress, callbacks, waits_for_snapshots=callback is not None)
        with monitor.watching():
            found = _core.train(values, monitor) if environment is None else _train_on(environment, values, monitor)

    run = Run._of(found)
    if monitor.error is None:
        return run
    if not run.complete:
        arguments = "" if environment is None else "environment, "
        monitor.error.add_note(f"To go on: acerlab.train({arguments}resume={str(run.path)!r})")
    raise monitor.error


def _train_on(environment: "Environment", values: Values, monitor: Monitor) -> _core.Run:
    from acerlab._worlds import World

    with closing(World(environment)) as sample:
        cells = sample.observations.cells()
    return _core.train_on_worlds(
        values | {"gymnasium": _core.Value("the environment", [sample.name])},
        monitor,
        lambda: World(environment),
        cells,
        1 if sample.observations.states else len(cells),
        numbered("action", sample.actions),
        min(sample.horizon, 2**31 - 1),
    )


if train.__doc__:
    train.__doc__ += "\n    ".join(
        f"    {name}: {option.help}" + f" [{option.usual}]" * bool(option.usual)
        for name, option in zip(KEYWORDS, OPTIONS, strict=True)
    )
