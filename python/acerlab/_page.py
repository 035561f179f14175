"""Builds the report's HTML page as an element tree, so that text from a user's files is always escaped."""

import base64
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np

from acerlab._across_tasks import interquartile_mean, methods_of, probability_of_improvement
from acerlab._figures import Picture
from acerlab._interval import interval
from acerlab._results import Study, Variant
from acerlab._run import METRICS

OPENING = '<!DOCTYPE html>\n<html lang="en" data-generator="acerlab report">'
DIGITS = {"success": 1, "reward": 2, "turns": 2}
STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 1050px; margin: 2em auto; padding: 0 1em; color: #1c1c1c; }
h1, h2, summary { overflow-wrap: anywhere; }
h2 { margin-top: 2em; border-bottom: 1px solid #ccc; }
figure { margin: 1.5em 0; }
figcaption, .note { color: #555; font-size: 90%; }
img { width: 100%; }
.wide { overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 0.25em 0.7em; border-bottom: 1px solid #e4e4e4; text-align: left; vertical-align: top; }
.wide td { white-space: nowrap; }
details table { font: 13px/1.4 ui-monospace, monospace; margin-bottom: 1em; overflow-wrap: anywhere; }
summary { cursor: pointer; }
"""


def page(sections: list[tuple[Study, list[Picture]]]) -> str:
    title = sections[0][0].title if len(sections) == 1 else f"{len(sections)} studies"
    head = [
        _tag("meta", charset="utf-8"),
        _tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        _tag("title", title),
        _tag("style", STYLE),
    ]
    body = [_tag("h1", title), _note("Means over seeds. Bands and brackets are 95% bootstrap intervals.")]
    uses = Counter(study.title for study, _ in sections)
    titles = [study.title + f" ({study.name})" * (uses[study.title] > 1) for study, _ in sections]
    if len(sections) > 1:
        links = [_tag("li", [_tag("a", text, href=f"#study-{i}")]) for i, text in enumerate(titles)]
        body.append(_tag("ul", links))
    for i, (study, pictures) in enumerate(sections):
        heading = [_tag("h2", titles[i])] * (len(sections) > 1)
        body.append(_tag("section", [*heading, *_section(study, pictures)], id=f"study-{i}"))
    parts = (tostring(part, "unicode", method="html") for part in (_tag("head", head), _tag("body", body)))
    return f"{OPENING}{''.join(parts)}</html>\n"


def _tag(tag: str, content: str | Iterable[Element] = "", /, **attributes: str) -> Element:
    element = Element(tag, {name.rstrip("_"): value for name, value in attributes.items()})
    if isinstance(content, str):
        element.text = content
    else:
        element.extend(list(content))
    return element


def _note(text: str) -> Element:
    return _tag("p", text, class_="note")


def _table(heading: list[str], rows: Iterable[list[str]]) -> Element:
    lines = [_tag("tr", (_tag("td", cell) for cell in row)) for row in rows]
    return _tag("table", [_tag("tr", (_tag("th", cell) for cell in heading)), *lines])


def _section(study: Study, pictures: list[Picture]) -> Iterator[Element]:
    heading = ["", "Task", "Seeds", "Success, %", "Reward", "Turns", "Steps a seed", "Seconds a seed", ""]
    yield _tag("div", [_table(heading, _rows(study.variants))], class_="wide")
    hardware = sorted({model for variant in study.variants for model in variant.hardware})
    trained = f" Trained on {'; '.join(hardware)}." if hardware else ""
    tested = (
        f"Each final policy met {study.test_dialogues:,} test users."
        if any(variant.test for variant in study.variants)
        else ""
    )
    yield _note(f"{tested}{trained}".strip())
    configs = [variant.config for variant in study.variants]
    if any(config.get("actions") == "master" and not config["slot_cost"] for config in configs):
        yield _note("With no slot cost, a master policy gains partly by answering before it is asked.")
    yield from _across_tasks(study.variants)
    for picture in pictures:
        source = "data:image/svg+xml;base64," + base64.b64encode(picture.svg).decode()
        yield _tag("figure", [_tag("figcaption", picture.caption), _tag("img", src=source, alt=picture.caption)])
    for variant in study.variants:
        if variant.samples:
            dialogues = [part for sample in variant.samples for part in _dialogue(sample)]
            yield _tag("details", [_tag("summary", f"Dialogues of {variant.name}"), *dialogues])


def _across_tasks(variants: list[Variant]) -> Iterator[Element]:
    methods = methods_of(variants)
    if len(methods) < 2:
        return
    first = next(iter(methods))
    rows = (
        [name, interquartile_mean(own).text(), probability_of_improvement(own, methods[first]).text() * (name != first)]
        for name, own in methods.items()
    )
    heading = [f"Across {len(methods[first])} tasks", "Interquartile mean", f"Probability of improvement on {first}"]
    yield _tag("div", [_table(heading, rows)], class_="wide")
    yield _note(
        "Each task's rewards are scaled from 0, its lowest seed's, to 1, its highest. Intervals are stratified by task."
    )


def _rows(variants: list[Variant]) -> Iterator[list[str]]:
    baselines: dict[str, list[str]] = {}
    for variant in variants:
        scores = [interval(variant.final[metric]).text(DIGITS[metric]) for metric in METRICS]
        scores[0] *= variant.has_success
        seconds = f"{np.mean(variant.seconds):.1f}" if variant.seconds else ""
        steps = f"{variant.steps[-1]:,.0f}" if np.isfinite(variant.steps[-1:]).any() else ""
        yield [
            variant.name,
            variant.task,
            str(len(variant.seeds)),
            *scores,
            steps,
            seconds,
            "; ".join(_remarks(variant)),
        ]
        if variant.test:
            scores = [interval([variant.test.handcrafted[metric]]).text(DIGITS[metric]) for metric in METRICS]
            baselines.setdefault(variant.task, ["handcrafted", variant.task, "", *scores, "", "", ""])
    yield from baselines.values()


def _remarks(variant: Variant) -> Iterator[str]:
    if variant.diverged:
        yield "diverged: seed " + ", ".join(map(str, variant.diverged))
    if not variant.finished:
        yield "unfinished"
    if lagging := variant.lagging:
        yield "left out, as they lag: seed " + ", ".join(map(str, lagging))
    if variant.seeds and not variant.test:
        yield f"its snapshot after {variant.dialogues[-1]:,}"


def _dialogue(sample: dict[str, Any]) -> Iterator[Element]:
    outcome = "Success" if sample["success"] else f"Failure ({sample['failure']})"
    yield _note(f"Goal: {sample['goal']}. {outcome}, with reward {sample['reward']:g}.")
    speakers = ["system", "user", "heard"]
    yield _table(speakers, ([exchange[name] or "" for name in speakers] for exchange in sample["exchanges"]))
