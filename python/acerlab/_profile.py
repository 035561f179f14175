"""Implements acerlab.profile."""

import json
from typing import Any

from acerlab import _core
from acerlab._learners import own_keywords
from acerlab._monitor import Monitor
from acerlab._settings import Setting, keywords_of, values_of


def profile(**flags: Setting) -> dict[str, Any]:
    """Profiles a training step as `acerlab profile --train` does, where `algo` may be a learner written in Python.

    It takes that command's flags and the learner's settings, prints the table, and returns the `--json` output.
    """
    options = _core.profile_options() + [option for option in _core.training_options() if option.name in own_keywords]
    text, found = _core.profile(
        values_of("profile", flags | {"train": True}, keywords_of(options)), Monitor(True, [], False)
    )
    print(text, end="")
    return dict(json.loads(found))
