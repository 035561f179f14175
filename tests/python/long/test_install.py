"""The three ways to install. ccache makes all but the first quick."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import PROJECT, world_guide

USE = """
import acerlab, json
print(json.dumps([acerlab.__file__, acerlab.evaluate(acerlab.load("run"), dialogues=200).reward]))
"""


def run(*words: object, cwd: Path = Path(), **more: str) -> str:
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | more
    return subprocess.check_output(list(map(str, words)), cwd=cwd, env=variables, text=True)


@pytest.mark.parametrize("way", ["folder", "wheel", "git"])
def test_an_installed_package_trains_outside_its_source(way: str, tmp_path: Path) -> None:
    source, venv = tmp_path / "source", tmp_path / "venv"
    run("git", "clone", "--quiet", PROJECT, source)
    run(sys.executable, "-m", "venv", venv)
    pip = venv / "bin/pip"
    # Each build then names its files by the same relative paths.
    cached = {"SKBUILD_BUILD_DIR": "build", "CCACHE_BASEDIR": str(tmp_path), "TMPDIR": str(tmp_path)}
    cached |= {f"CMAKE_{language}_COMPILER_LAUNCHER": "ccache" for language in ("CXX", "CUDA")}
    if way == "wheel":
        run(pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ".", cwd=source, **cached)
        run(pip, "install", *tmp_path.glob("acerlab-*.whl"))
    else:
        run(pip, "install", "." if way == "folder" else f"git+file://{source}", cwd=source, **cached)
    shutil.rmtree(source)

    trained = json.loads(run(venv / "bin/acerlab", "train", "--out", "run", "--json"))
    assert trained["success"] > 0.9
    package, reward = json.loads(run(venv / "bin/python", "-c", USE))
    assert Path(package).is_relative_to(venv) and reward == trained["reward"]

    header, commands = world_guide()
    Path("catch.h").write_text(header)
    for words in commands:
        assert json.loads(run(venv / "bin/acerlab", *words, "--json", XDG_CACHE_HOME=str(tmp_path)))["reward"] > 11.5

    folder = Path(package).parent
    assert (folder / "py.typed").exists() and (folder / "_core.pyi").exists()
    (information,) = folder.parent.glob("acerlab-*.dist-info")
    assert "# acerlab" in (information / "METADATA").read_text("utf-8")
    licences = {path.stem for path in (information / "licenses/third-party").iterdir()}
    assert len(licences) == 13 and {"libhwy", "libcsv", "libtbb", "nanobind"} <= licences
    for binary in [folder / "bin/acerlab", *folder.glob("_core.*.so")]:
        libraries = dict(re.findall(r"(\S+)\.so\S* => (\S+)", run("ldd", binary)))
        outside = {name for name, path in libraries.items() if not Path(path).is_relative_to(venv)}
        assert "libacerlab-hwy" in libraries and outside <= {"libc", "libgcc_s", "libm", "libstdc++"}
        assert all(name.startswith("libacerlab-") for name in libraries.keys() - outside)
        assert ("nv_fatbin" in run("readelf", "--sections", binary)) == (shutil.which("nvcc") is not None)
