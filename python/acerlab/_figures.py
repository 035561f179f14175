"""Draws a study's figures as SVG. A study compares variants, each of which is one configuration with several seeds."""

import io
import warnings
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from acerlab._interval import interval
from acerlab._results import Study, Variant

LABELS = {"success": "Success, %", "reward": "Reward", "turns": "Turns"}
DIAGNOSTIC_LABELS = {
    "critic_loss": "Critic's squared error",
    "entropy": "Entropy, nats",
    "divergence": "KL from the average policy",
    "truncated": "Share of ratios truncated",
    "trust_region": "Share of steps held back",
    "gradient_norm": "Gradient's norm",
}
# Based on the Okabe-Ito palette, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#7f5a28"]
HANDCRAFTED: dict[str, Any] = {"linestyle": "--", "linewidth": 1}
GREY = "#808080"
WIDTH = 10
MOST_LINES = 10
STYLE: dict[str, object] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "svg.fonttype": "none",  # the viewer draws the text, in any script
    "svg.hashsalt": "acerlab",
    "text.parse_math": False,
}


class Picture(NamedTuple):
    kind: str
    caption: str
    svg: bytes


def pictures(study: Study) -> list[Picture]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        return [picture for group in _groups(study.variants) for picture in _pictures_of(group)]


def _groups(variants: list[Variant]) -> Iterator[list[Variant]]:
    """Splits variants into figures: by task if every task has several, and never more per figure than COLOURS."""
    by_task: dict[str, list[Variant]] = {}
    for variant in variants:
        if variant.seeds:
            by_task.setdefault(variant.task, []).append(variant)
    groups = list(by_task.values())
    if any(len(group) == 1 for group in groups):
        groups = [[variant for variant in variants if variant.seeds]]
    for group in groups:
        for first in range(0, len(group), len(COLOURS)):
            yield group[first : first + len(COLOURS)]


def _pictures_of(group: list[Variant]) -> Iterator[Picture]:
    tasks = {variant.task for variant in group}
    where = f" on {group[0].task}" if len(tasks) == 1 else ""
    yield Picture("curves", f"Greedy tests during training{where}", _svg(_curves(group, len(tasks) == 1)))
    if any(np.isfinite(means).any() for variant in group for means in variant.diagnostics.values()):
        yield Picture(
            "diagnostics", f"How the updates went{where}, for up to {MOST_LINES} seeds", _svg(_diagnostics(group))
        )
    if tested := [variant for variant in group if variant.by_error_rate]:
        yield Picture("errors", f"Trained{where}, and tested at other error rates", _svg(_error_rates(tested)))
    if tested := [variant for variant in group if variant.test]:
        yield Picture("actions", f"Summary actions in the final test{where}", _svg(_actions(tested)))


def _svg(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None, "Creator": None})
    return file.getvalue()


def _panels(x_label: str, group: list[Variant]) -> tuple[Figure, dict[str, Axes]]:
    figure = Figure((WIDTH, 3.4))
    metrics = [name for name in LABELS if name != "success" or any(variant.has_success for variant in group)]
    panels = dict(zip(metrics, figure.subplots(1, len(metrics)), strict=True))
    for metric, axes in panels.items():
        axes.set(xlabel=x_label, ylabel=LABELS[metric])
        axes.grid()
    return figure, panels


def _band(axes: Axes, x: ArrayLike, rows: Iterable[ArrayLike], colour: str) -> None:
    """Plots the mean and its confidence band. Each of `rows` holds every seed's value at one x."""
    mean, low, high = np.array([interval(row) for row in rows]).T
    axes.plot(x, mean, color=colour, marker="o" if len(mean) == 1 else "")
    axes.fill_between(x, low, high, color=colour, alpha=0.18, linewidth=0)


def _legend(figure: Figure, group: list[Variant], handcrafted: bool) -> Figure:
    names = [variant.name for variant in group] + ["handcrafted"] * handcrafted
    lines = [Line2D([], [], color=colour) for colour in COLOURS[: len(group)]]
    lines += [Line2D([], [], color=GREY, **HANDCRAFTED)] * handcrafted
    widths = [len(name) + 8 for name in names]  # in characters; a legend row fits 130
    columns = len(names) if sum(widths) <= 130 else max(1, 130 // max(widths))
    figure.legend(lines, names, loc="outside upper center", ncols=columns)
    return figure


def _counts_steps(group: list[Variant]) -> bool:
    """Returns whether the x axis counts environment steps, which unlike segments are comparable between runs."""
    prefers = any("steps" in variant.config or "gymnasium" in variant.config for variant in group)
    return prefers and not any(np.isnan(variant.steps).any() for variant in group)


def _training(variant: Variant, group: list[Variant]) -> NDArray[Any]:
    return variant.steps if _counts_steps(group) else variant.dialogues


def _training_label(group: list[Variant]) -> str:
    if _counts_steps(group):
        return "Environment steps"
    return "Training segments" if "gymnasium" in group[0].config else "Training dialogues"


def _diagnostics(group: list[Variant]) -> Figure:
    """Draws one line per seed, since a problem usually affects a single seed and a mean would hide it."""
    figure = Figure((WIDTH, 5.6))
    for (name, label), axes in zip(DIAGNOSTIC_LABELS.items(), figure.subplots(2, 3).flat, strict=True):
        axes.set(xlabel=_training_label(group), ylabel=label)
        axes.grid()
        for variant, colour in zip(group, COLOURS, strict=False):
            marker = "o" if len(variant.dialogues) == 1 else ""
            axes.plot(
                _training(variant, group),
                variant.diagnostics[name][:, :MOST_LINES],
                color=colour,
                linewidth=0.8,
                marker=marker,
            )
    return _legend(figure, group, False)


def _curves(group: list[Variant], one_task: bool) -> Figure:
    """Draws learning curves. If the tasks differ, each variant gets a handcrafted baseline in its own colour."""
    figure, panels = _panels(_training_label(group), group)
    tests = {colour: variant.test for variant, colour in zip(group, COLOURS, strict=False) if variant.test}
    if one_task and tests:
        tests = {GREY: next(iter(tests.values()))}
    for metric, axes in panels.items():
        for variant, colour in zip(group, COLOURS, strict=False):
            _band(axes, _training(variant, group), variant.curves[metric], colour)
        for colour, test in tests.items():
            axes.axhline(test.handcrafted[metric], color=colour, **HANDCRAFTED)
        axes.set_xlim(left=0)
    return _legend(figure, group, bool(tests))


def _error_rates(group: list[Variant]) -> Figure:
    figure, panels = _panels("Errors in the test, %", group)
    rates = sorted(group[0].by_error_rate)
    percent = [100 * rate for rate in rates]
    for metric, axes in panels.items():
        for variant, colour in zip(group, COLOURS, strict=False):
            _band(axes, percent, (variant.by_error_rate[rate].scores[metric] for rate in rates), colour)
        handcrafted = [group[0].by_error_rate[rate].handcrafted[metric] for rate in rates]
        axes.plot(percent, handcrafted, color=GREY, **HANDCRAFTED)
    return _legend(figure, group, True)


def _actions(group: list[Variant]) -> Figure:
    """Draws a heat map of action frequencies per variant. Per-slot actions, like request_area, are summed by kind."""
    shares: list[dict[str, float]] = []
    for variant in group:
        assert variant.test
        shares.append({})
        for action, count in variant.test.actions.items():
            kind = action if action.startswith("inform") else action.partition("_")[0]
            shares[-1][kind] = shares[-1].get(kind, 0) + 100 * count / sum(variant.test.actions.values())
    kinds = list(dict.fromkeys(kind for row in shares for kind in row))
    table = np.array([[row.get(kind, np.nan) for kind in kinds] for row in shares])

    figure = Figure((WIDTH, 0.7 + 0.3 * len(group)))
    axes = figure.subplots()
    axes.pcolormesh(table, cmap="Blues", vmin=0, vmax=100, edgecolors="white")
    for (row, column), share in np.ndenumerate(table):
        text = "" if np.isnan(share) else f"{share:.1f}%"
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color="white" if share > 60 else "black")
    axes.set_xticks(np.arange(len(kinds)) + 0.5, [kind.replace("_", "\n") for kind in kinds])
    axes.set_yticks(np.arange(len(group)) + 0.5, [variant.name for variant in group])
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.set_frame_on(False)
    return figure
