"""The map in docs/architecture.md, held against the sources."""

import re

from support import PROJECT

LAYERS = ["kernels", "engine", "rl", "worlds", "sim", "assistant", "lab", "bench", "app", "python"]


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


def test_the_folders_of_a_layer_depend_one_way():
    for folders in (
        ["lab/settings", "lab/migration", "lab/general", "lab/tasks", "lab/runs", "lab/dialogues", "lab/studies"],
        ["sim/rules", "sim/domains", "sim/model"],
        ["assistant/tables", "assistant/language"],
    ):
        for index, folder in enumerate(folders):
            later = tuple(folders[index + 1 :])
            assert [name for name in includes(folder) if name.startswith(later)] == []


def test_rl_names_no_flag_and_a_hyperparameter_is_declared_once():
    assert [path for path, text in sources("rl").items() if re.search(r"[ \"]--[a-z]+[- ][a-z]", text)] == []
    assert [path.name for path, text in sources(*LAYERS).items() if 'epsilon-end", "' in text] == [
        "hyperparameters.cpp"
    ]


def test_the_general_parts_of_lab_name_dialogues_only_as_settings_and_files_do():
    """What is left after the strings, the dialogue task's own names and its two entry points are taken out."""
    own = re.compile(r'"(?:[^"\\]|\\.)*"|DialogueTask|dialogue_options')
    found = sources("lab/settings", "lab/runs", "lab/studies")
    general = {path.name: own.sub("", text) for path, text in found.items() if path.stem not in ("evaluate", "chat")}
    assert [name for name, text in general.items() if "dialogue" in text.lower()] == []


def test_only_the_migration_knows_of_earlier_releases():
    pattern = re.compile(
        r"(first|second|earlier|previous) release|ba48156|8335ebf|domain_rules *[<>=!]=? *\d", re.IGNORECASE
    )
    found = {path for path, text in sources(*LAYERS).items() if pattern.search(re.sub(r'"[^"\n]*"', "", text))}
    assert {path.parent.name for path in found} == {"migration"}
