import base64
import dataclasses
import json
import shutil
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import acerlab
from acerlab.report import interval, read, write
from support import QUICK, command, report

MARKUP = "<script>alert(1)</script> $x^$ & 寿司"
STUDY = f"""
title = "{MARKUP}"
test_error_rates = [0, 0.3]
dialogues = 40
eval_every = 20
eval_dialogues = 10
hidden = 8
batch_dialogues = 4
seeds = 3

[[variant]]
name = "_{MARKUP}"

[[variant]]
name = "reckless"
learning_rate = [0.001, 1e30, 0.001]
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("study")
    (folder / "study.toml").write_text(STUDY, "utf-8")
    report("sweep", folder / "study.toml", "--out", folder / "done", "--device", "cpu")
    return folder / "done"


class Page(HTMLParser):
    def __init__(self, path: Path | str) -> None:
        super().__init__()
        self.tags: list[tuple[str, dict[str, str | None]]] = []
        self.texts: list[str] = []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data: str) -> None:
        self.texts.append(data)


def test_the_bootstrap_gives_the_normal_interval_for_many_seeds() -> None:
    seeds = np.tile([-1.0, 1.0], 200)  # the mean's deviation is 1/20
    assert interval(seeds + 3) == pytest.approx((3, 3 - 1.96 / 20, 3 + 1.96 / 20), abs=0.01)
    reach = 1.96 * 2**0.5 / 20
    assert interval(seeds, percent=99) == pytest.approx((0, -2.576 / 20, 2.576 / 20), abs=0.01)
    assert interval(seeds + 3, seeds + 1) == pytest.approx((2, 2 - reach, 2 + reach), abs=0.01)
    assert [interval(few).text(1) for few in ([], [-2], [1, 1])] == ["none", "\N{MINUS SIGN}2.0", "1.0 (1.0 to 1.0)"]


def test_its_numbers_are_those_of_training_and_of_eval(run: acerlab.Run) -> None:
    (variant,) = read(run, dialogues=50)[0].variants
    assert np.array_equal(variant.dialogues, run.dialogues)
    assert np.array_equal(variant.curves["success"], 100 * run.success)
    tested = report("eval", run.path, "--dialogues", 50)
    assert variant.final["reward"].tolist() == [seed["reward"] for seed in tested["seeds"]]
    assert variant.test and variant.test.handcrafted["reward"] == tested["handcrafted_reward"]
    assert variant.test.actions == tested["actions"]


def test_a_seed_that_diverged_is_named_and_left_out(study: Path) -> None:
    studies = read(study, dialogues=10)
    reckless, lost = (studies[0][f"reckless, learning-rate {rate}"] for rate in ("0.001", "1e+30"))
    assert (reckless.seeds, reckless.diverged, lost.seeds, lost.diverged) == ([0, 2], [], [], [1])
    assert reckless.curves["reward"].shape == (2, 2)
    noisy = report("eval", study / "reckless", "--dialogues", 10, "--error-rate", 0.3)["seeds"]
    assert reckless.by_error_rate[0.3].scores["turns"].tolist() == [seed["turns"] for seed in noisy]
    assert "diverged: seed 1" in Page(write(studies, "out")).texts


def test_the_page_needs_no_other_file_and_keeps_text_as_text(study: Path) -> None:
    finished = command("report", study, "--dialogues", 10)
    assert (finished.returncode, finished.stdout, finished.stderr) == (0, "reports/done/index.html\n", "")
    page = Page("reports/done/index.html")
    assert MARKUP in page.texts
    assert not {"script", "link"} & {tag for tag, _ in page.tags}
    images = [base64.b64decode(str(attributes["src"]).split(",")[1]) for tag, attributes in page.tags if tag == "img"]
    kinds = "curves", "diagnostics", "errors", "actions"
    assert images == [Path(f"reports/done/done-{kind}.svg").read_bytes() for kind in kinds]
    for image in images:
        assert f"_{MARKUP}" in ElementTree.fromstring(image).itertext()


def test_studies_of_one_title_are_told_apart_by_their_folders(study: Path) -> None:
    (first,) = read(study, dialogues=5)
    page = Page(str(write([first, dataclasses.replace(first, name="other")], "both")))
    assert {f"{first.title} (done)", f"{first.title} (other)"} <= set(page.texts)


def test_curves_show_the_handcrafted_policy_once_for_each_task() -> None:
    runs = [acerlab.train(**QUICK, dialogues=10, env=env, out=f"run-{i}") for i, env in enumerate((1, 1, 3))]
    for shown, tasks in ((runs[:2], 1), (runs[1:], 2)):
        svg = write(read(*shown, dialogues=5), "out").with_name("runs-curves.svg").read_text("utf-8")
        assert svg.count("stroke-dasharray") == 3 * tasks + 1  # in three panels, and the legend


def test_it_draws_what_is_unfinished_or_not_on_dialogues(study: Path) -> None:
    stopped = acerlab.train(**QUICK, dialogues=60, eval_every=20, stop_after=40, out="stopped")
    unbegun = acerlab.train(**QUICK, dialogues=60, stop_after=2, out="unbegun")
    gym = acerlab.train("CartPole-v1", segments=10, eval_episodes=1, progress=False, out="gym")
    shutil.copytree(study, "partial")
    Path("partial/reckless/seed-2/result.json").unlink()
    texts = Page(write(read(stopped, unbegun, gym, "partial", dialogues=5), "out")).texts
    assert {"unfinished; its snapshot after 40", "unfinished", "CartPole-v1"} <= set(texts)
    assert "diverged: seed 1" in texts and texts.count("unfinished; its snapshot after 40") == 2


def test_bad_input_is_refused_in_one_line_before_anything_is_written(study: Path) -> None:
    for name in ("newer", "cut"):
        shutil.copytree(study, name)
    manifest = json.loads(Path("newer/study.json").read_bytes())
    Path("newer/study.json").write_text(json.dumps(manifest | {"format": "acerlab study 2"}))
    Path("cut/reckless/seed-0/result.json").write_text('{"format": ')
    Path("mine").mkdir()
    Path("mine/index.html").write_text("mine")
    for words, cause in {
        (): "required: DIR",
        ("nowhere",): "nowhere does not exist",
        ("mine",): "holds no study.json",
        ("newer",): "'acerlab study 2'",
        ("cut", "--dialogues", 5): "seed-0/result.json is damaged",
        (study, "--dialogues", 0): "--dialogues",
        (study, "--out", "mine"): "something other than a report",
    }.items():
        finished = command("report", *words)
        assert (finished.returncode, finished.stderr.count("\n")) == (2, 1), finished.stderr
        assert cause in finished.stderr
    assert not Path("reports").exists()
    assert Path("mine/index.html").read_text() == "mine"
