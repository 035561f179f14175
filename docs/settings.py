"""Writes docs/settings.md from the declarations in lab/settings/table.cpp. Run it as `make settings-doc`."""

from itertools import groupby
from pathlib import Path

from acerlab import _core

PAGE = Path(__file__).with_name("settings.md")
OPENING = """<!-- `make settings-doc` writes this page from lab/settings/table.cpp. -->
# Settings

A setting has one name everywhere: `--learning-rate 0.01` as a [flag](cli.md#settings), `learning_rate = 0.01` in TOML
and [Python](python.md), and `{"learning-rate", 0.01}` in [C++](library.md). The defaults here are ACER's. A
[preset](acer.md#the-tuned-preset) or [another learner](learners.md) changes some of them.

A resumed run must keep each setting, but for those that decide only the speed; `dialogues` and `seeds` may grow.
"""
EFFECTS = ["the weights", "the scores", "other defaults", "the speed"]  # in the order of lab::Setting::Effect


def row(setting: _core.Setting, everyone: list[str]) -> str:
    others = [name for name in everyone if name not in setting.readers]
    readers = "all but " + ", ".join(others) if len(others) < len(setting.readers) else ", ".join(setting.readers)
    cells = [
        f"`{setting.name}`",
        setting.help,
        setting.values,
        setting.default_text,
        (readers or "your own") if others else "all",
    ]
    return "| " + " | ".join([*cells, EFFECTS[setting.effect]]) + " |\n"


def page() -> str:
    settings = _core.all_settings()
    everyone = max((setting.readers for setting in settings), key=len)
    text = OPENING
    for heading, group in groupby(settings, lambda setting: setting.heading):
        text += f"\n## {heading}\n\n| Name | Meaning | Range | Default | Learners | Decides |\n{'|---' * 6}|\n"
        text += "".join(row(setting, everyone) for setting in group)
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
