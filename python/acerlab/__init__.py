"""Trains ACER and other RL algorithms on simulated dialogues or any Gymnasium environment. The work runs in C++.

`acerlab.tensor` exposes the tensor engine for custom losses, `acerlab.nn` modules for custom networks,
`acerlab.gym` the simulator as a Gymnasium environment, and `acerlab.torch` a policy as a PyTorch module.
`acerlab.report` plots results. docs/glossary.md defines the terms.
"""

from acerlab._conversation import Conversation, Reply
from acerlab._core import version as __version__
from acerlab._evaluation import Score, evaluate
from acerlab._onnx import export_onnx
from acerlab._policy import Policy, load
from acerlab._profile import profile
from acerlab._retrace import retrace
from acerlab._run import Run, Snapshot
from acerlab._training import sweep, train

__all__ = [
    "Conversation",
    "Policy",
    "Reply",
    "Run",
    "Score",
    "Snapshot",
    "__version__",
    "evaluate",
    "export_onnx",
    "load",
    "profile",
    "retrace",
    "sweep",
    "train",
]
