"""The tuned preset beside the handcrafted policy, in each of the benchmark's environments."""

from collections.abc import Iterable

from acerlab.report import Study, Variant, interval

COLUMNS = ["Task", "Success, %", "Handcrafted", "Reward", "Handcrafted", "Slots an inform"]


def row(variant: Variant) -> list[str]:
    test = variant.test
    if test is None:
        return [variant.task, "diverged"]
    cells = [variant.task]
    for metric, digits in (("success", 1), ("reward", 2)):
        cells += [interval(test.scores[metric]).text(digits), f"{test.handcrafted[metric]:.{digits}f}"]
    return [*cells, f"{test.slots_per_inform or 0:.1f}"]


def table(studies: Iterable[Study]) -> str:
    """In Markdown."""
    variants = [variant for study in studies for variant in study.variants]
    lines = [COLUMNS, ["---"] * len(COLUMNS), *map(row, variants)]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)
