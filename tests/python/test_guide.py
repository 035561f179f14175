import re
import subprocess

import settings

import acerlab
from support import PROJECT, run_guide


def test_the_guides_examples_run_and_learn() -> None:
    guide = run_guide(long=False)
    untrained = acerlab.train(dialogues=1, progress=False)
    assert guide["run"].reward[-1].min() > 10 > untrained.reward.max()

    def cartpole_return(run):
        return acerlab.evaluate(acerlab.load(run), "CartPole-v1", episodes=10).reward

    untrained = acerlab.train("CartPole-v1", **guide["cartpole"] | {"segments": 1}, progress=False)
    assert cartpole_return(guide["balancing"]) > 150 > cartpole_return(untrained)


def test_the_example_of_a_new_learner_compiles() -> None:
    (example,) = re.findall(r"```cpp\n(.*?)```", (PROJECT / "docs/learners.md").read_text("utf-8"), re.DOTALL)
    compiler = ["g++", "-std=c++20", "-fsyntax-only", f"-I{PROJECT}", "-x", "c++", "-"]
    compiled = subprocess.run(compiler, input=example, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stderr


def test_the_librarys_example_is_the_one_that_is_built() -> None:
    example = (PROJECT / "examples/train_resume_evaluate.cpp").read_text("utf-8")
    assert f"```cpp\n{example}```" in (PROJECT / "docs/library.md").read_text("utf-8")


def test_the_page_of_settings_is_current() -> None:
    assert settings.PAGE.read_text("utf-8") == settings.page(), "run make settings-doc"
