"""What the tests of the package share."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

import acerlab
from acerlab.gym import DialogueVectorEnv

PROJECT = Path(__file__).resolve().parents[2]
PACKAGES = Path(acerlab.__file__).parents[1]
QUICK: dict[str, Any] = {"device": "cpu", "progress": False, "hidden": 16, "batch_dialogues": 8, "eval_dialogues": 20}

# A kind of network each. Wide first weights make an untrained policy take many different actions.
NETWORKS: dict[str, dict[str, Any]] = {
    "slots": {},
    "joint": {"payload_head": "joint", "hidden": [24, 16, 12]},
    "summary": {"actions": "summary"},
    "shared": {"network": "shared", "hidden": [12, 20]},
    "shared summary": {"network": "shared", "hidden": [12, 20], "actions": "summary"},
    "shared dqn": {"network": "shared", "hidden": [12, 20], "algo": "dqn"},
}


def command(*arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
    """Runs the `acerlab` command."""
    words = [sys.executable, "-m", "acerlab", *map(str, arguments)]
    variables = {"PYTHONPATH": str(PACKAGES)} | {name: os.environ[name] for name in ("PATH", "XDG_CACHE_HOME")}
    return subprocess.run(words, input=stdin, capture_output=True, text=True, env=variables)


def report(*arguments: object) -> Any:
    finished = command(*arguments, "--json")
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def files(folder: Path | str) -> dict[Path, bytes]:
    paths = [path for path in Path(folder).rglob("*") if path.is_file() and path.name != "time.json"]
    found = {path.relative_to(folder): path.read_bytes() for path in paths}
    assert found
    return found


def weights_of(run: acerlab.Run) -> NDArray[np.float32]:
    return np.concatenate([array.ravel() for _, array in sorted(load_file(acerlab.load(run).path).items())])


def recorded_case(network: str) -> tuple[acerlab.Policy, NDArray[np.float32], NDArray[np.bool_]]:
    """A policy, and 1,000 beliefs with their masks from noisy dialogues with random actions."""
    settings = QUICK | NETWORKS[network]
    policy = acerlab.load(acerlab.train(**settings, env=3, dialogues=20, weight_deviation=0.5))
    envs = DialogueVectorEnv(
        50, env=3, actions=settings.get("actions"), belief="per-slot" if "network" in settings else None
    )
    random = np.random.default_rng(0)
    beliefs, masks = [envs.reset(seed=0)[0]], [envs.action_masks()]
    for _ in range(19):
        beliefs.append(envs.step((random.random(masks[-1].shape) * masks[-1]).argmax(1))[0])
        masks.append(envs.action_masks())
    return policy, np.concatenate(beliefs), np.concatenate(masks)


def summary_masks(policy: acerlab.Policy, masks: NDArray[np.bool_]) -> NDArray[np.bool_]:
    names = [policy.action_name(action).partition("{")[0] for action in range(masks.shape[1])]
    return masks[:, [names.index(name) for name in policy.summary_actions]]


class Shows(gymnasium.Env[Any, Any]):
    """Shows samples of a space, in episodes of one step."""

    action_space = gymnasium.spaces.Discrete(3)

    def __init__(self, space: gymnasium.Space[Any]) -> None:
        self.observation_space = space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        return self.observation_space.sample(), 0, True, False, {}


def run_guide(name: str, long: bool = False, folder: Path = PROJECT / "docs") -> dict[str, Any]:
    """Runs the examples of a page of docs/ in one namespace. Those marked `<!-- long -->` need `long`."""
    guide = folder / f"{name}.md"
    text = guide.read_text("utf-8")
    namespace: dict[str, Any] = {"__name__": name}
    for example in re.finditer(r"(<!-- long -->\n)?```python\n(.*?)```", text, re.DOTALL):
        if long or not example[1]:
            exec(compile("\n" * text.count("\n", 0, example.start(2)) + example[2], guide, "exec"), namespace)
    return namespace


def world_guide() -> tuple[str, list[list[str]]]:
    """The header that docs/worlds.md has its reader save, and the arguments of its commands."""
    header, commands = re.findall(
        r"```(?:cpp|sh)\n(.*?)```", (PROJECT / "docs/worlds.md").read_text("utf-8"), re.DOTALL
    )
    return header, [line.split()[1:] for line in commands.splitlines()]
