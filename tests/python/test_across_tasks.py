"""The statistics of several tasks, and the scores of single episodes."""

from pathlib import Path

import numpy as np
import pytest

import acerlab
from acerlab import report
from support import PROJECT


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    assert report.interquartile_mean([[0, 3, 4, 1000], [-50, 1, 2, 5]]).mean == 2.5
    assert np.isnan(report.interquartile_mean([[1, np.nan], [1, 2]])).all()


def test_the_bootstrap_keeps_each_tasks_seeds_to_themselves():
    assert report.interquartile_mean([[0, 0, 0, 0], [1, 1, 1, 1]]) == (0.5, 0.5, 0.5)


def test_the_probability_of_improvement_weighs_tasks_equally_and_halves_ties():
    chance = report.probability_of_improvement([[1, 2], [5, 5, 5, 5]], [[1, 3], [0, 0]])
    assert chance.mean == (1.5 / 4 + 1) / 2 and 0.5 <= chance.low < chance.mean < chance.high <= 1


def test_the_interval_covers_the_truth_about_as_often_as_it_says():
    random = np.random.default_rng(1)
    found = [report.interquartile_mean(random.normal([[-1], [0], [1]], 1, (3, 20)), percent=80) for _ in range(100)]
    assert 68 <= sum(low < 0 < high for _, low, high in found) <= 90


def test_the_report_compares_methods_that_share_their_tasks():
    worlds = [str(PROJECT / name) for name in ("examples/worlds/catch.h", "tests/lab/panel.h")]
    Path("study.toml").write_text(
        f"steps = 40000\nseeds = 3\n[grid]\nworld = {worlds}\nlearning_rate = [1e-9, 0.005]\n"
    )
    page = report.write(report.read(acerlab.sweep("study.toml", progress=False)), "page").read_text("utf-8")
    table = page.partition("Across 2 tasks")[2].partition("</table>")[0]
    assert "improvement on learning-rate 1e-09" in table and table.endswith("<td>1.00 (1.00 to 1.00)</td></tr>")


@pytest.mark.parametrize("kind", ["run", "handcrafted", "function", "gymnasium"])
def test_the_scores_of_episodes_average_to_the_score(run, kind):
    policy = {"run": run, "handcrafted": "handcrafted"}.get(kind, lambda observation, mask: mask.argmax())
    task = {"environment": "CartPole-v1", "episodes": 30} if kind == "gymnasium" else {"dialogues": 30}
    each = acerlab.evaluate(policy, **task, per_episode=True)
    assert each.reward.shape == (2 if kind == "run" else 1, 30)
    assert [scores.mean() for scores in each] == pytest.approx(list(acerlab.evaluate(policy, **task)), abs=1e-5)
    assert kind == "gymnasium" or (each.reward == 20 * each.success - each.turns).all()
