"""acerlab.profile."""

import json
from typing import Any

from acerlab import _core
from acerlab._settings import Setting, keywords_of, values_of


def profile(**flags: Setting) -> dict[str, Any]:
    """Profiles a training step as `acerlab profile --train` does, where `algo` may be a learner written in Python.

    It takes that command's flags, prints its table, and returns what it gives with `--json`.
    """
    text, found = _core.profile(values_of("profile", flags | {"train": True}, keywords_of(_core.profile_options())))
    print(text, end="")
    return dict(json.loads(found))
