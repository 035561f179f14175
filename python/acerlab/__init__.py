"""ACER and its rivals, on simulated dialogues or on any Gymnasium environment. All the work is done in C++.

`acerlab.tensor` has the engine, for losses of your own, `acerlab.gym` the simulator as a Gymnasium environment,
`acerlab.torch` a policy as a PyTorch module, and `acerlab.report` the figures of runs and studies.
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
