"""Implements acerlab.export_onnx."""

from acerlab._policy import Policy
from acerlab._settings import PathLike, path_text


def export_onnx(policy: Policy | PathLike, path: PathLike) -> None:
    """Writes the masked greedy policy as an ONNX model that returns the same actions as `Policy.predict`.

    The inputs are `observation`, float32 [batch, features], as `gymnasium.spaces.flatten` gives it, and `mask`,
    bool [batch, actions]. For dialogues the mask may instead cover just the summary actions (docs/glossary.md). The
    output is `action`, int64 [batch], or [batch, components] for a MultiDiscrete or MultiBinary space. A policy with
    memory also takes `state`, float32 [batch, size], which is zeros at an episode's start, and gives `next_state`.

    Args:
        policy: A `Policy`, or a run's folder for its first seed.
        path: The file to write.
    """
    import onnx

    from acerlab._network import Network
    from acerlab._onnx_graph import model_of

    onnx.save_model(model_of(Network.of(policy)), path_text("the path", path), format="protobuf")
