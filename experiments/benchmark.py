"""Tabulates the `tuned` preset against the handcrafted policy, in each environment of PyDial's dialogue benchmark."""

from collections.abc import Iterable

from acerlab.report import Study, Variant, interval

COLUMNS = ["Task", "Actions", "Success, %", "Handcrafted", "Reward", "Handcrafted", "Slots an inform"]


def row(variant: Variant) -> list[str]:
    test, cells = variant.test, [variant.task, variant.config["actions"]]
    if test is None:
        return [*cells, "diverged"]
    for metric, digits in (("success", 1), ("reward", 2)):
        cells += [interval(test.scores[metric]).text(digits), f"{test.handcrafted[metric]:.{digits}f}"]
    return [*cells, f"{test.slots_per_inform or 0:.1f}"]


def table(studies: Iterable[Study]) -> str:
    """Returns a Markdown table with one row per variant."""
    variants = [variant for study in studies for variant in study.variants]
    lines = [COLUMNS, ["---"] * len(COLUMNS), *map(row, variants)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
