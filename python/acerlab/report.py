"""Implements `acerlab report`, which is `write(read(folder), out)`. It needs matplotlib and SciPy."""

from collections.abc import Sequence
from pathlib import Path

from acerlab._across_tasks import interquartile_mean, probability_of_improvement
from acerlab._figures import Picture, pictures
from acerlab._interval import Interval, interval
from acerlab._page import OPENING, page
from acerlab._results import Study, Test, Variant, read
from acerlab._settings import PathLike

__all__ = [
    "Interval",
    "Study",
    "Test",
    "Variant",
    "interquartile_mean",
    "interval",
    "page_in",
    "probability_of_improvement",
    "read",
    "write",
]


def write(studies: Sequence[Study], out: PathLike) -> Path:
    """Writes a self-contained HTML page and returns its path. Each figure is also saved, as STUDY-KIND.svg."""
    index = page_in(out)
    sections = [(study, pictures(study)) for study in studies]
    index.parent.mkdir(parents=True, exist_ok=True)
    index.write_text(page(sections), "utf-8")
    for name, picture in _named(sections).items():
        index.with_name(f"{name}.svg").write_bytes(picture.svg)
    return index


def page_in(out: PathLike) -> Path:
    """Returns the page's path. Raises ValueError unless the folder is new, is empty, or holds an earlier report."""
    folder, index = Path(out), Path(out, "index.html")
    is_report = index.is_file() and index.read_bytes().startswith(OPENING.encode())
    if folder.exists() and not is_report and (not folder.is_dir() or any(folder.iterdir())):
        raise ValueError(f"{out} holds something other than a report; give --out a new folder")
    return index


def _named(sections: list[tuple[Study, list[Picture]]]) -> dict[str, Picture]:
    named: dict[str, Picture] = {}
    for study, drawn in sections:
        for picture in drawn:
            name, copies = f"{study.name}-{picture.kind}", 1
            while name in named:
                copies += 1
                name = f"{study.name}-{picture.kind}-{copies}"
            named[name] = picture
    return named
