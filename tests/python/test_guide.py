from support import run_guide


def test_the_guides_examples_run() -> None:
    guide = run_guide(long=False)
    assert guide["run"].success[-1].mean() > 0.8
    assert guide["cartpole"]["segments"] > 0
