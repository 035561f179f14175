"""The map in docs/architecture.md, held against the sources."""

import re

from acerlab import _core
from support import PROJECT

LAYERS = ["kernels", "engine", "rl", "sim", "lab", "bench", "app", "python"]


def sources(*folders):
    paths = [path for folder in folders for path in (PROJECT / folder).rglob("*")]
    found = {path: path.read_text("utf-8") for path in paths if path.suffix in (".h", ".cpp", ".cu", ".cuh", ".py")}
    assert found
    return found


def includes(folder):
    return {name for text in sources(folder).values() for name in re.findall(r'#include "([^"]+/[^"]+)"', text)}


def test_the_map_gives_what_each_layer_links_and_no_layer_includes_more():
    rows = re.findall(
        r"^\| `(\w+)/` \| ([^|]*) \|", (PROJECT / "docs/architecture.md").read_text("utf-8"), re.MULTILINE
    )
    links = {layer: set(re.findall(r"`(\w+)`", linked)) for layer, linked in rows}

    def below(layer):
        return {layer}.union(*map(below, links[layer]))

    for layer in LAYERS:
        named = re.findall(r"\bacerlab_(\w+)", (PROJECT / layer / "CMakeLists.txt").read_text("utf-8"))
        assert links[layer] == set(named) & set(LAYERS) - {layer}
        assert {name.split("/")[0] for name in includes(layer)} & set(LAYERS) <= below(layer)


def test_the_rooms_of_a_layer_depend_one_way():
    for rooms in (
        ["lab/settings", "lab/general", "lab/runs", "lab/studies"],
        ["sim/rules", "sim/domains", "sim/model", "sim/language"],
    ):
        for index, room in enumerate(rooms):
            assert [name for name in includes(room) if name.startswith(tuple(rooms[index + 1 :]))] == []


def test_rl_names_no_flag_and_the_table_alone_names_a_hyperparameter():
    common = [setting.name for setting in _core.all_settings() if "-" in setting.name and "acer" in setting.readers]
    assert "learning-rate" in common
    pattern = re.compile("|".join([*(f'"{name}"' for name in common), r"[ \"]--[a-z]+[- ][a-z]"]))
    assert [path for path, text in sources("rl").items() if pattern.search(text)] == []
    assert [path.name for path, text in sources(*LAYERS).items() if "trust-delta" in text] == ["table.cpp"]
