import re
import subprocess
import sys
from pathlib import Path

import pytest

import acerlab
from acerlab.tensor import to_numpy
from support import PROJECT, report, run_guide, world_guide


def test_the_guides_examples_run_and_learn() -> None:
    guide = run_guide("python")
    untrained = acerlab.train(dialogues=1, progress=False)
    assert guide["run"].reward[-1].min() > 10 > untrained.reward.max()


def test_the_gymnasium_guide_runs_and_balances_the_pole() -> None:
    guide = run_guide("gymnasium")
    untrained = acerlab.train("CartPole-v1", segments=1, progress=False)
    assert guide["balancing"].reward.max() > 300 > untrained.reward.max()
    assert len(list(guide["folder"].rglob("result.json"))) == 4


def test_the_tensor_guide_has_the_example_and_fits_its_curve() -> None:
    example = (PROJECT / "examples/anchored_acer.py").read_text("utf-8")
    assert f"```python\n{example}```" in (PROJECT / "docs/tensor.md").read_text("utf-8")
    assert (to_numpy(run_guide("tensor")["errors"]) < 0.01).all()


def test_the_guide_to_networks_remembers_its_cue_and_crosses_the_lake() -> None:
    guide = run_guide("networks")
    assert guide["reward"] == 4 and guide["run"].reward[-1] == 1


def test_the_guide_to_worlds_trains_its_short_header():
    header, commands = world_guide()
    assert header == (PROJECT / "examples/worlds/catch.h").read_text() and header.count("\n") < 40
    Path("catch.h").write_text(header)
    assert [report(*words)["reward"] > 11.5 for words in commands] == [True, True]
    assert run_guide("worlds")["run"].reward[-1] > 11.5


def test_the_guide_to_searches_finds_settings():
    Path("examples").symlink_to(PROJECT / "examples")
    found = run_guide("tuning")["found"]
    assert found.score.mean > found.default_score.mean


@pytest.mark.parametrize("page", ["learners", "networks"])
def test_the_example_in_cpp_compiles(page: str) -> None:
    (example,) = re.findall(r"```cpp\n(.*?)```", (PROJECT / f"docs/{page}.md").read_text("utf-8"), re.DOTALL)
    compiler = ["g++", "-std=c++20", "-fsyntax-only", f"-I{PROJECT}", "-x", "c++", "-"]
    compiled = subprocess.run(compiler, input=example, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stderr


def test_the_librarys_example_is_the_one_that_is_built() -> None:
    example = (PROJECT / "examples/train_resume_evaluate.cpp").read_text("utf-8")
    assert f"```cpp\n{example}```" in (PROJECT / "docs/library.md").read_text("utf-8")


def test_the_recipe_for_an_op_is_the_one_that_is_built() -> None:
    recipe = (PROJECT / "docs/architecture.md").read_text("utf-8").partition("## Adding an op")[2]
    blocks = [block.split() for block in re.findall(r"```cpp\n(.*?)```", recipe, re.DOTALL)]
    built = " ".join(
        word for path in (PROJECT / "tests/engine/softplus").iterdir() for word in path.read_text().split()
    )
    assert len(blocks) == 5 and [block for block in blocks if " ".join(block) not in built] == []


def test_the_page_of_settings_is_current() -> None:
    # In a process of its own, since other tests add learners.
    script = "import settings; assert settings.PAGE.read_text('utf-8') == settings.page()"
    code = f"import sys; sys.path = {sys.path!r}; {script}"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0, "run make settings-doc"
