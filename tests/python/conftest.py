import os
import signal
from pathlib import Path

import pytest

import acerlab

# A job in the background starts with Ctrl-C ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parents[2] / "build/cache")


@pytest.fixture(autouse=True)
def empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def run(tmp_path_factory: pytest.TempPathFactory) -> acerlab.Run:
    """Two master policies that have learned something, in noisy dialogues."""
    out = tmp_path_factory.mktemp("run")
    return acerlab.train(out=out, env=3, seed=4, seeds=2, dialogues=600, batch_dialogues=16, device="cpu")
