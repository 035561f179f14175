"""Tables as people save them, and words as people type them."""

import csv
import json
import random
import shutil
import tomllib
import zlib
from pathlib import Path

import pytest

import acerlab
from support import PROJECT, command, report

TRAINS, HOTELS = PROJECT / "examples/trains.csv", PROJECT / "examples/hotels.csv"
TABLE_ENVS = [1, 2, 3, 7, 7, 7]


def table(count=90, **columns):
    """Writes rows with a name, an area, and a cell from each function of the row's number."""
    columns = {"name": "inn {}x".format, "area": lambda row: ["north", "east", "west"][row % 3]} | columns
    columns = {header: cell for header, cell in columns.items() if cell}
    with open("table.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([columns, *([cell(row) for cell in columns.values()] for row in range(count))])
    return "table.csv"


def understood(*arguments):
    found = report("domain", *arguments)
    roles = {column["column"]: column["role"] for column in found["columns"]}
    return roles, "\n".join(assumption["text"] for assumption in found["assumptions"])


def reply(domain, words, **choices):
    return acerlab.Conversation("handcrafted", domain=domain, **choices).step(words)


def but(odd, usual):
    return lambda row: odd if row == 7 else usual(row)


def amenities(row):
    return [["wifi", "buffet"], ["pool", "wifi", "gym"], ["wifi"], ["buffet", "pool"]][row % 4]


@pytest.mark.parametrize(
    "spell",
    [
        *(mark.join for mark in ["\n", "\r\n", " / ", "/", " • ", " & ", ", "]),
        repr,
        json.dumps,
        lambda all: "- " + "\n- ".join(all),
    ],
)
def test_lists_are_read_however_they_are_written(spell):
    assert reply(table(80, extras=lambda row: spell(amenities(row))), "with wifi").matches == 60


def test_one_bare_cell_leaves_bracketed_lists_as_lists():
    assert reply(table(80, extras=but("wifi", lambda row: repr(amenities(row)))), "with wifi").matches == 61


def test_a_small_tables_lists_are_lists_once_they_are_searched():
    tags = table(10, tags=lambda row: f"tag{'abcdefg'[row % 7]}, wifi" if row % 2 else "wifi")
    assert reply(tags, "with wifi", search_slots=["area", "tags"]).matches == 10


@pytest.mark.parametrize(
    ("cell", "named", "under_20"),
    [
        (but("on request", lambda row: 10 + row), "on request", 9),
        (but("070", lambda row: 10 + row), "070", 9),
        (but("Free", lambda row: 10 + row), "free", 10),
        (but("£17", lambda row: 10 + row), "£17", 10),
        (but("€17", lambda row: f"£{10 + row}"), "€17", 9),
        (but("0", lambda row: f"${10 + row}.99"), '"0"', 10),
        (but("821m", lambda row: f"{10 + row}.7km"), "821m", 10),
        (but("2 hours", lambda row: f"{10 + row} min"), "2 hours", 9),
        (but("-1", lambda row: 10 + row), '"-1" under "price" is a missing value', 9),
        (but("tbc", lambda row: 18 + row % 4), "tbc", 46),
    ],
)
def test_an_odd_cell_leaves_a_column_numeric_and_is_named(cell, named, under_20):
    roles, assumed = understood(table(price=cell))
    assert roles["price"] == "search" and named in assumed
    assert reply("table.csv", "price under 20").matches == under_20


def test_a_column_that_stays_text_says_so_and_one_that_is_only_asked_keeps_its_words():
    assert '"price" holds text, as in "poa"' in understood(table(price=lambda row: row if row % 3 else "poa"))[1]
    asked = table(price=but("on request", lambda row: 10 + row))
    assert "on request" in reply(asked, 'request(price, name="inn 7x")', search_slots=["area"]).act


def test_minus_one_is_missing_among_words_and_a_number_among_floors():
    columns = {"diet": but("-1", lambda row: ["vegan", "meat"][row % 2]), "floor": lambda row: row % 4 - 1}
    assumed = understood(table(**columns))[1]
    assert '"-1" under "diet" is a missing value' in assumed and '"-1" under "floor" is a number' in assumed
    assert reply("table.csv", "inform(diet!=meat)").matches == 45
    assert reply("table.csv", "floor under 0").matches == 23


def test_roles():
    places = {"lat": lambda row: 51 + row / 97, "long": lambda row: row / 89, "phone": lambda row: f"ask {row // 2}"}
    people = {"director": lambda row: f"director {chr(97 + row // 3 % 26)}{chr(97 + row // 78)}"}
    roles, assumed = understood(
        table(300, name=None, seen=lambda row: f"2024-01-01T{row // 60:02}:{row % 60:02}Z", **places, **people)
    )
    assert roles == {"area": "search", "seen": "name", "director": "search"} | dict.fromkeys(places, "asked")
    assert '"seen" names the rows' in assumed


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16", "shift_jis"])
def test_an_encoding_is_named_and_never_guessed(encoding):
    areas = ["東", "西", "北"] if encoding == "shift_jis" else ["côte", "forêt", "île"]
    Path("saved.csv").write_bytes(Path(table(area=lambda row: areas[row % 3])).read_text("utf-8").encode(encoding))
    refused = command("domain", "saved.csv")
    assert refused.returncode == 2 and "--encoding" in refused.stderr
    assert reply("saved.csv", areas[0], encoding=encoding).matches == 30
    run = acerlab.train(domain="saved.csv", encoding=encoding, dialogues=2, progress=False)
    assert acerlab.Conversation(run, domain="table.csv").step(areas[0]).matches == 30
    assert acerlab.Conversation(run).step(areas[0]).matches == 30
    assert "there is no encoding" in command("domain", "saved.csv", "--encoding", "runes").stderr


@pytest.mark.parametrize("words", [["domain", "book.xlsx"], ["chat", "book.XLSX"], ["train", "--domain", "book.csv"]])
def test_a_workbook_is_to_be_saved_as_csv(words):
    Path(words[-1]).write_bytes(b"PK\3\4\0\0")
    assert "save it as CSV" in command(*words).stderr


def test_a_tables_defaults_give_a_policy_that_is_fit_to_talk_to():
    run = acerlab.train(domain=PROJECT / "examples/bicycles.csv", device="cpu", progress=False)
    for env in (1, 2, 3, 4, 7):
        found = report("eval", run.path, "--env", env)
        assert found["success"] > (0.98 if env < 3 else 0.85) and found["slots_per_inform"] < 4


@pytest.mark.parametrize(
    ("settings", "network", "env", "slot_cost"),
    [
        ({"domain": HOTELS}, "shared", TABLE_ENVS, 1),
        ({"domain": HOTELS, "preset": "general"}, "shared", TABLE_ENVS, 1),
        ({"domain": HOTELS, "hidden": 16, "slot_cost": 0, "env": 1}, "flat", 1, 0),
        ({"domain": HOTELS, "belief": "full"}, "flat", TABLE_ENVS, 1),
        ({"domain": HOTELS, "domain_rules": 3}, "flat", 1, 0),
        ({}, "flat", 1, 0),
    ],
)
def test_only_tables_have_those_defaults_and_settings_beat_them(settings, network, env, slot_cost):
    config = tomllib.loads((acerlab.train(**settings, stop_after=0, progress=False).path / "config.toml").read_text())
    assert (config["network"], config["env"], config["slot_cost"]) == (network, env, slot_cost)


def test_a_run_keeps_its_domain_as_it_was_understood():
    run = acerlab.train(domain=table(), dialogues=2, progress=False)
    path = run.path / "domain/table.csv.understood.json"
    # As if the release that trained it had guessed otherwise.
    stored = json.loads(path.read_text("utf-8"))
    stored["domain"]["noun"] = "tavern"
    path.write_text(json.dumps(stored))
    with pytest.raises(ValueError, match="understood.json is damaged"):
        acerlab.Conversation(run)
    stored["crc32"] = f"{zlib.crc32(json.dumps(stored['domain'], separators=(',', ':')).encode()):08x}"
    path.write_text(json.dumps(stored))
    again = acerlab.train(config=run.path / "config.toml", progress=False)
    assert all("tavern" in acerlab.Conversation(one).restart().text for one in (run, again))
    assert "tavern" not in acerlab.Conversation(run, domain="table.csv").restart().text


def test_a_loaded_policy_keeps_its_table():
    run = acerlab.train(domain=table(), dialogues=2, progress=False)
    policy = acerlab.load(run)
    before = acerlab.evaluate(policy, dialogues=20), acerlab.Conversation(policy).step("north")
    shutil.rmtree(run.path)
    assert (acerlab.evaluate(policy, dialogues=20), acerlab.Conversation(policy).step("north")) == before


def heard(domain, *turns):
    conversation = acerlab.Conversation("handcrafted", domain=domain)
    try:
        last = [conversation.step(words) for words in turns][-1]
    except ValueError as error:
        return f"? {error}"
    return last.heard.replace('"', "") + "".join(f" [{words}]" for words in last.ignored)


def test_a_number_never_lands_on_a_slot_by_guess():
    for words in ("from ashby to farrow before 18", "after 20", "fare before 18"):
        assert heard(TRAINS, words).startswith("? ")
    table(
        netflix=lambda row: row % 2,
        year=lambda row: 1990 + row % 35,
        price=lambda row: 9000 * (row + 9),
        garage=lambda row: row % 4,
    )
    assert heard("table.csv", "on netflix after 2015") == "inform(netflix=1, year>2015)"
    assert heard("table.csv", "year before 2000") == "inform(year<2000)"
    assert heard("table.csv", "with garage under 300000").startswith('? "under 300000" could be the price')
    assert heard("table.csv", "garage over 1") == "inform(garage>1)"


def test_a_small_word_that_is_a_value_is_read_or_listed():
    table(acres=lambda row: 100 * row, state=lambda row: ["OR", "IN", "ME", "OK", "WA"][row % 5])
    for state in ("OR", "IN", "ME", "OK", "or"):
        assert heard("table.csv", f"acres over 5000 in {state}") == f"inform(acres>5000, state={state.lower()})"
    assert heard("table.csv", "in OR with acres over 5000") == "inform(state=or, acres>5000)"
    assert heard("table.csv", "north OR east") == "inform(area=north|east) [or]"
    assert heard("table.csv", "acres over 5000, OR") == "inform(acres>5000) [or]"


def test_what_is_plain_is_not_refused():
    assert heard(HOTELS, [("null()", 0.95), ("bye()", 0.05)]) == "null()"
    assert heard(HOTELS, [("inform(kind=hotel)", 0.3)]) == heard(HOTELS, [("hotel", 1.0000001)]) == "inform(kind=hotel)"
    assert heard(HOTELS, "Thank you very much!") == "thankyou()" and heard(HOTELS, "bye now") == "bye() [now]"
    offer = "inform(kind=hotel, area=park, stars=dontcare, price=dontcare)", "reqalts()"
    assert heard(HOTELS, *offer, "Is there a guest house at the airport?") == "inform(kind=guest house, area=airport)"

    sizes = ["16GB", "32GB", "none"]
    table(ram_gb=lambda row: 8 << row % 3, cache=lambda row: sizes[row % 3], flash=lambda row: sizes[row // 3 % 3])
    assert heard("table.csv", "16 GB ram") == "inform(ram_gb=16)"
    assert heard("table.csv", "at least 16GB of ram") == "inform(ram_gb>=16)"
    assert heard("table.csv", "16 GB flash") == "inform(flash=16gb)"
    assert "the cache or the flash or the ram_gb" in heard("table.csv", "16 GB")


def test_a_very_long_line_is_refused_by_its_length():
    assert heard(HOTELS, "hotel " * 70_000) == "? that has 420000 bytes; say it in at most 2000"


def test_saved_conversations_go_on_after_a_row_is_appended():
    rows = list(csv.DictReader(TRAINS.read_text("utf-8").splitlines()))
    shutil.copy(TRAINS, "more.csv")
    with open("more.csv", "a", newline="", encoding="utf-8") as file:
        csv.writer(file).writerow((rows[0] | {"Day": "Sunday", "Departs": "23:59"}).values())
    before, after = (acerlab.Conversation(path) for path in (TRAINS, "more.csv"))
    offers = 0
    for row in random.Random(0).choices(rows, k=100):
        before.restart()
        wishes = f"inform(from={row['From']}, to={row['To']}, day=dontcare, fare=dontcare, on board=dontcare)"
        last = [before.step(words) for words in (wishes, "request(departs)", "request(platform)")][-1]
        assert after.restore(before.save()).row == last.row
        offers += last.row is not None
    assert offers > 90


def test_a_saved_conversation_keeps_its_row_among_numbered_namesakes():
    lines = Path(table(12, id=lambda row: f"r{row}", name=lambda row: f"inn {'abc'[row % 3]}")).read_text().splitlines()
    Path("reversed.csv").write_text("\n".join([lines[0], *lines[:0:-1]]))
    conversation = acerlab.Conversation("handcrafted", domain="table.csv")
    offer = conversation.step("north")
    assert "#" in offer.act
    assert acerlab.Conversation("handcrafted", domain="reversed.csv").restore(conversation.save()).row == offer.row
    Path("edited.csv").write_text("\n".join(lines).replace(f",{offer.row['id']}\n", ",other\n"))
    with pytest.raises(ValueError, match="has changed"):
        acerlab.Conversation("handcrafted", domain="edited.csv").restore(conversation.save())


def test_a_range_that_could_be_hours_does_not_land_on_a_price():
    trains = table(departs=lambda row: f"{6 + row // 6:02}:{row % 6}0", fare=lambda row: 5 + row / 4)
    assert "could be the fare" in heard(trains, "between 9 and 11")
    assert heard(trains, "fare between 9 and 11").startswith("inform(fare")
