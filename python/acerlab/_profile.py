"""Implements acerlab.profile."""

import json
from typing import Any

from acerlab import _core
from acerlab._learners import own_keywords
from acerlab._monitor import Monitor
from acerlab._recording import Recording
from acerlab._settings import Setting, keywords_of, values_of
from acerlab._training import Task, keywords_for, naming, source_of, task_of


def profile(target: "Recording[Any] | Task | None" = None, /, **flags: Setting) -> dict[str, Any]:
    """Profiles a step, prints the table, and returns what `acerlab profile --json` would print.

    Args:
        target: A step from `tensor.record`, whose tensors get their values back afterwards. Otherwise the step is one
            of training, on an environment that is given as for `train`, or by default on simulated dialogues.
        **flags: The flags of `acerlab profile --train`, where `algo` may be a learner written in Python, and that
            learner's settings. A recorded step takes only `out`, `steps` and `seconds`.
    """
    options = _core.profile_options()
    if isinstance(target, Recording):
        keywords = keywords_of(option for option in options if option.name in ("out", "steps", "seconds"))
        text, found = _core.profile_recording(values_of("profile", flags, keywords), target._recording)
    else:
        options += [option for option in _core.training_options() if option.name in own_keywords]
        environment, flags = task_of(target, flags)
        aliases = environment is not None or "world" in flags
        values = values_of("profile", flags | {"train": True}, keywords_for(options, aliases))
        monitor = Monitor(True, [], False)
        if environment is None:
            text, found = _core.profile(values, monitor)
        else:
            source = source_of(environment)
            text, found = _core.profile_on(values | naming(source), monitor, source)
    print(text, end="")
    return dict(json.loads(found))
