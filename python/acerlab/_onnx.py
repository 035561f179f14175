"""acerlab.export_onnx."""

from acerlab._policy import Policy
from acerlab._settings import PathLike, path_text


def export_onnx(policy: Policy | PathLike, path: PathLike) -> None:
    """Writes the masked greedy policy as an ONNX model, whose answers are those of `Policy.predict`.

    Its inputs are `observation`, float32 [batch, cells], and `mask`, bool [batch, actions or summary actions]. Its
    output is `action`, int64 [batch], or [batch, parts].
    A Box observation goes in flattened, and a Discrete one one-hot.

    Args:
        policy: A `Policy`, or a run's folder for its first seed.
        path: The file to write.
    """
    import onnx

    from acerlab._network import Network
    from acerlab._onnx_graph import model_of

    onnx.save_model(model_of(Network.of(policy)), path_text("the path", path), format="protobuf")
