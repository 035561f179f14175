"""acerlab.train."""

import json
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from acerlab import _core
from acerlab._audience import Audience, Callback
from acerlab._run import Run
from acerlab._settings import SETTINGS, Flags, Keyword, Kind, PathLike, Setting, flags_of, path_text
from acerlab._spaces import numbered

if TYPE_CHECKING:
    from acerlab._worlds import Environment

KEYWORDS = {
    "config": Keyword("config", Kind.TEXT, help="A TOML file of settings, which keywords beat"),
    "out": Keyword("out", Kind.TEXT, help="A new or empty folder for the run [runs/NAME-K]"),
    "stop_after": Keyword("stop-after", Kind.INTEGER, help="Checkpoint after so many dialogues, and return"),
    "resume": Keyword("resume", Kind.TEXT, help="The folder of a run that was stopped"),
    "checkpoint_seconds": Keyword("checkpoint-seconds", Kind.REAL, help="Time between checkpoints"),
} | SETTINGS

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
    flags = flags_of("train", settings, KEYWORDS if environment is None else GYM_KEYWORDS)
    if callback is not None and not callable(callback):
        raise TypeError(f"the callback cannot be {callback!r}; give a function of a Snapshot")
    with ExitStack() as stack:
        callbacks = [] if callback is None else [callback]
        if tensorboard is not None:
            from acerlab._tensorboard import TensorBoardLog

            callbacks.insert(0, stack.enter_context(closing(TensorBoardLog(path_text("tensorboard", tensorboard)))))
        audience = Audience(progress, callbacks, judges=callback is not None)
        with audience.attending():
            report = _core.train(flags, audience) if environment is None else _train_on(environment, flags, audience)

    run = Run._of_report(json.loads(report))
    if audience.error is None:
        return run
    if not run.complete:
        arguments = "" if environment is None else "environment, "
        audience.error.add_note(f"To go on: acerlab.train({arguments}resume={str(run.path)!r})")
    raise audience.error


def _train_on(environment: "Environment", flags: Flags, audience: Audience) -> str:
    from acerlab._worlds import World

    with closing(World(environment)) as sample:
        cells = sample.observations.cells()
    return _core.train_on_worlds(
        flags | {"gymnasium": ("the environment", sample.name)},
        audience,
        lambda: World(environment),
        cells,
        1 if sample.observations.states else len(cells),
        numbered("action", sample.actions),
        min(sample.horizon, 2**31 - 1),
    )


if train.__doc__:
    train.__doc__ += "\n".join(f"    {name}: {keyword.help}" for name, keyword in KEYWORDS.items()).replace(
        "\n", "\n    "
    )
