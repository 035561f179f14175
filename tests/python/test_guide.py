import re
import subprocess

from support import PROJECT, run_guide


def test_the_guides_examples_run() -> None:
    guide = run_guide(long=False)
    assert guide["run"].success[-1].mean() > 0.8
    assert guide["cartpole"]["segments"] > 0


def test_the_example_of_a_new_learner_compiles() -> None:
    (example,) = re.findall(r"```cpp\n(.*?)```", (PROJECT / "docs/learners.md").read_text("utf-8"), re.DOTALL)
    compiler = ["g++", "-std=c++20", "-fsyntax-only", f"-I{PROJECT}", "-x", "c++", "-"]
    compiled = subprocess.run(compiler, input=example, capture_output=True, text=True)
    assert compiled.returncode == 0, compiled.stderr
