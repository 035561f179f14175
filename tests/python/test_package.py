import ast
import subprocess
import sys
from pathlib import Path

import acerlab
from acerlab import _core
from support import PACKAGES, command


def test_it_needs_none_of_the_extras() -> None:
    extras = ["gymnasium", "matplotlib", "onnx", "optuna", "safetensors", "scipy", "tensorboard", "tomli_w", "torch"]
    script = f"""
import sys
sys.modules.update(dict.fromkeys({extras}))
import acerlab
policy = acerlab.load(acerlab.train(dialogues=2, eval_dialogues=2))
print(acerlab.evaluate(policy.predict, dialogues=2).turns >= 1)
"""
    assert subprocess.check_output([sys.executable, "-c", script], env={"PYTHONPATH": str(PACKAGES)}) == b"True\n"


def test_the_command_and_the_package_give_one_version() -> None:
    assert command("--version").stdout == f"acerlab {acerlab.__version__}\n" and acerlab.__version__ != "0.1.0"


def test_the_stub_names_what_the_module_has() -> None:
    def names(owner: ast.Module | ast.ClassDef) -> set[str]:
        found = {node.name for node in owner.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
        found |= {ast.unparse(node.target) for node in owner.body if isinstance(node, ast.AnnAssign)}
        return {name for name in found if not name.startswith("_")}

    def public(owner: object) -> set[str]:
        return {name for name in vars(owner) if not name.startswith("_")}

    stub = ast.parse(Path(acerlab.__file__).with_name("_core.pyi").read_text())
    classes = {node.name: node for node in stub.body if isinstance(node, ast.ClassDef)}
    assert names(stub) == public(_core)
    for name in names(stub) & classes.keys():
        inherited = [names(classes[ast.unparse(base)]) for base in classes[name].bases if base.id == "_Spaces"]
        assert names(classes[name]).union(*inherited) == public(getattr(_core, name))
