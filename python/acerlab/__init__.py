"""Trains ACER and other RL algorithms on simulated dialogues, a world written in C++, or a Gymnasium environment.

`acerlab.tensor` exposes the tensor engine for custom losses, `acerlab.nn` modules for custom networks,
`acerlab.gym` the simulator and worlds as Gymnasium environments, and `acerlab.torch` a policy as a PyTorch module.
`acerlab.report` plots results. docs/glossary.md defines the terms.
"""

from acerlab._conversation import Conversation, Reply
from acerlab._core import version as __version__
from acerlab._evaluation import Episodes, Score, evaluate
from acerlab._onnx import export_onnx
from acerlab._policy import Policy, load
from acerlab._profile import profile
from acerlab._retrace import retrace
from acerlab._run import Run, Snapshot
from acerlab._training import sweep, train
from acerlab._tuning import Tuning, tune

__all__ = [
    "Conversation",
    "Episodes",
    "Policy",
    "Reply",
    "Run",
    "Score",
    "Snapshot",
    "Tuning",
    "__version__",
    "evaluate",
    "export_onnx",
    "load",
    "profile",
    "retrace",
    "sweep",
    "train",
    "tune",
]
