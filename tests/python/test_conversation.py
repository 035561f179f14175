"""Conversations on tables as they are, judged against the CSV file alone."""

import csv
import json
import operator
import random
import re
import threading
from collections import Counter
from pathlib import Path

import pytest

import acerlab
from support import PROJECT, QUICK, command

TRAINS = PROJECT / "examples/trains.csv"
TOWNS = ["Ashby", "Corwen Bay", "Dunmere", "Farrow"]
EXTRAS = ["wifi", "parking", "pool", "sauna"]
COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SEARCHED = ["from", "to", "extras", "price"]


def random_table(dice):
    names = [f"Inn {letter}{letter}" for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"[: dice.randint(3, 26)]]
    rows = [
        {
            "id": str(number),
            "Name": dice.choice(names),
            "From": dice.choice(TOWNS),
            "To": dice.choice([*TOWNS * 4, ""]),
            "Extras": ", ".join(dice.sample(EXTRAS, dice.randint(0, 3))),
            "Price": dice.choice([f"£{dice.randint(20, 200)}"] * 9 + ["n/a"]),
            "Phone": dice.choice([f"555-{number:04}"] * 4 + [""]),
        }
        for number in range(dice.randint(40, 150))
    ]
    with Path("table.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return rows


def cell(row, slot):
    text = row[slot.capitalize()].lower()
    return None if text in {"", "n/a"} else text


def meets(row, slot, op, values):
    text = cell(row, slot)
    if text is None:
        return False
    own = [int(text[1:])] if slot == "price" else text.split(", ")
    return COMPARE[op](own[0], values[0]) if op in COMPARE else bool(set(own) & set(values)) == (op == "=")


def satisfies(row, item):
    conditions = item.get("conditions", [{"op": "=", "values": [item["value"]]}])
    return item["value"] == "dontcare" or all(meets(row, item["slot"], **condition) for condition in conditions)


def random_condition(dice):
    slot = dice.choice(SEARCHED)
    if slot == "price":
        return slot, dice.choice([*COMPARE, "!="]), [dice.randint(20, 200)]
    values = dice.sample(EXTRAS if slot == "extras" else [town.lower() for town in TOWNS], dice.randint(1, 2))
    return slot, dice.choice(["=", "=", "!="]), values


def check(reply, rows, offered, named):
    """`offered` is the row that was last spoken of, and `named` the name that the user has said since."""
    matches = [row for row in rows if all(satisfies(row, item) for item in reply.constraints)]
    assert reply.matches == len(matches)
    assert ".." not in reply.text
    assert (reply.row is not None) == (reply.kind in {"offer", "answer"})
    if reply.kind == "no_match":
        assert not any(all(satisfies(row, item) for item in reply.items) for row in rows)
    if reply.kind == "which":
        assert len(reply.items) > 1 and all(item["value"].startswith(f"{named.lower()} (") for item in reply.items)
    if reply.row is None:
        return
    assert reply.row == rows[int(reply.row["id"])]
    for item in reply.items:
        if item["slot"] == "name":
            assert item["value"].partition(" (")[0] == cell(reply.row, "name")
        else:
            assert item["value"] == cell(reply.row, item["slot"])
            assert item["value"] is None or reply.row[item["slot"].capitalize()] in reply.text
    if reply.row != offered:  # it says which constraints a row breaks
        broken = {item["slot"] for item in reply.constraints if not satisfies(reply.row, item)}
        assert broken <= {item["slot"] for item in reply.items}
    assert reply.row in matches if reply.kind == "offer" else reply.row == offered or reply.row["Name"] == named


@pytest.mark.parametrize("policy", ["handcrafted", "general", "untrained", "untrained on a full belief"])
def test_no_statement_is_false_and_no_offer_breaks_a_constraint(policy):
    dice = random.Random(policy)
    kinds = Counter()
    for _ in range(12):
        rows = random_table(dice)
        table = {"domain": "table.csv", "search_slots": SEARCHED}
        run = policy
        if policy.startswith("untrained"):  # with no masks, it takes any action at any time
            belief = "full" if "full" in policy else None
            run = acerlab.train(**QUICK, **table, env=2, belief=belief, dialogues=1, weight_deviation=1, seed=len(rows))
        conversation = acerlab.Conversation(run, **table)
        offered = named = chooses = None
        for _ in range(300):
            slot, op, values = random_condition(dice)
            name = dice.choice(rows)["Name"]
            stated = f"inform({slot}{op}{'|'.join(map(str, values))})"
            naming = f"request(name={name}, {slot})"
            act = dice.choice(
                [stated] * 3 + [naming, "request(phone, extras)", "reqalts()", f"inform({slot}=dontcare)"]
            )
            reply = conversation.step(act)
            named = name if act == naming else named
            check(reply, rows, offered, named)
            if act == stated and not chooses:
                (understood,) = (item for item in reply.constraints if item["slot"] == slot)
                assert all(meets(row, slot, op, values) for row in rows if satisfies(row, understood))
            chooses = reply.kind == "which"  # the next values may then only say which
            kinds[reply.kind] += 1
            offered = reply.row or offered
            if reply.over or dice.random() < 0.1:
                conversation.restart()
                offered = named = None
    assert min(kinds[kind] for kind in ("offer", "answer", "which", "no_match")) >= 10, kinds


def test_an_answer_is_about_the_namesake_that_was_offered():
    conversation = acerlab.Conversation("handcrafted", domain=TRAINS)
    offer = conversation.step("from ashby to farrow, under £60, any day")
    for question in ("departs?", f"fare of the {offer.row['Name']}?"):
        answer = conversation.step(question)
        assert (answer.kind, answer.row) == ("answer", offer.row)
    conversation.restart()
    assert conversation.step(f"platform of the {offer.row['Name']}?").kind == "which"
    answer = conversation.step(f"from ashby to farrow on {offer.row['Day']}, fare {offer.row['Fare']}")
    assert answer.row == offer.row and "platform" in answer.act


def test_the_shipped_policy_follows_a_user_from_a_name_to_a_search_and_back():
    conversation = acerlab.Conversation(TRAINS)
    turns = ["night mail", "the first", "pardon", "market special", "the first", "from ashby", "river shuttle"]
    kinds = [conversation.step(words).kind for words in turns]
    assert kinds[:5] == ["which", "answer", "answer", "which", "answer"]
    assert kinds[5] in {"request", "offer"} and kinds[6] in {"which", "answer"}


TURNS = [
    [{"text": "from ashby or brindle", "confidence": 0.7}, {"act": "inform(from=moon)", "confidence": 0.2}],
    [],
    [{"text": "under £40, with wifi"}],
    [{"act": "inform(day!=sunday)", "confidence": 1 / 3}, {"act": "inform(day=sunday)", "confidence": 0.6}],
    [{"text": "to farrow, not sunday"}],
    [{"text": "another"}],
    [{"text": "platform of the night mail?"}],
    [{"text": "the first"}],
    [{"text": "bye"}],
    [{"text": "buffet"}],
]


@pytest.mark.parametrize("policy", ["general", "handcrafted"])
def test_a_conversation_restored_in_another_process_goes_on_as_the_unbroken_one(policy):
    def chat(*lines):
        replies = command(
            "chat", policy, "--domain", TRAINS, "--json", "--explain", stdin="\n".join(map(json.dumps, lines))
        )
        return [json.loads(line) for line in replies.stdout.splitlines()]

    save = {"save": True}
    unbroken = chat(*(line for turn in TURNS for line in (turn, save)))
    replies, states = unbroken[::2], [saved["state"] for saved in unbroken[1::2]]
    assert not any("error" in reply for reply in replies) and replies[8]["action"] == "bye"
    # Another process takes up each state, the last first.
    for turn in range(len(TURNS) - 2, -1, -3):
        restored, *rest, saved = chat({"restore": states[turn]}, *TURNS[turn + 1 :], save)
        assert restored.items() <= replies[turn].items()
        assert rest == replies[turn + 1 :] and saved["state"] == states[-1]


def test_a_saved_conversation_that_does_not_fit_changes_nothing():
    conversation = acerlab.Conversation(TRAINS)
    conversation.step("from ashby")
    saved = conversation.save()
    damaged = {
        "no saved conversation": ["[]", '{"format": "acerlab conversation 1", "turns": [{}]}'],
        "format": [saved.replace("conversation 1", "conversation 2")],
        "does not fit": [
            saved.replace("inform(from=", "inform(to=farrow, via="),
            saved.replace('"said":"', '"said":"x'),
        ],
    }
    for cause, states in damaged.items():
        for state in states:
            with pytest.raises(ValueError, match=cause):
                conversation.restore(state)
            assert conversation.save() == saved


def test_a_file_of_phrases_is_used_and_its_faults_are_named():
    conversation = acerlab.Conversation(TRAINS, phrases=TRAINS.with_suffix(".toml"))
    assert conversation.restart().text == "Hello. Where would you like to go?"
    assert conversation.step("a cheap train for my bike").heard == 'inform(fare<25, on board="bike racks")'
    faults = {
        "noun = 'train'": "own.toml:1",
        "[synonyms]\nwifi = 3": "own.toml:2",
        "[synonyms]\nwifi = 'net'\nbuffet = 'net'": "already",
        "[synonyms]\nwify = 'net'": "own.toml.*wify",
        "[sentences]\nrequest.size = 'Size?'": "no slot",
    }
    for text, cause in faults.items():
        Path("own.toml").write_text(text)
        with pytest.raises(ValueError, match=cause):
            acerlab.Conversation(TRAINS, phrases="own.toml")


def test_the_guides_service_answers_from_any_thread():
    (code,) = re.findall(r"```python\n(.*?)```", (PROJECT / "docs/your-own-domain.md").read_text("utf-8"), re.DOTALL)
    assert len(code.splitlines()) <= 20
    Path("examples").symlink_to(PROJECT / "examples")
    acerlab.train(init_from="general", domain=TRAINS, dialogues=1, eval_dialogues=1, out="runs/trains", progress=False)
    service = {}
    exec(code, service)
    replies = [service["respond"](None, None)]

    def respond(words):
        replies.append(service["respond"](words, replies[-1]["state"]))

    for words in ("from ashby to farrow, under £60, any day", "mumble", "what time?"):
        thread = threading.Thread(target=respond, args=[words])
        thread.start()
        thread.join()
    assert "nothing in" in replies[2]["text"]
    assert replies[3]["row"]["From"] == "Ashby" and replies[3]["row"]["Departs"] in replies[3]["text"]


@pytest.mark.parametrize("table", ["hotels", "trains", "bicycles"])
def test_a_policy_answers_people_and_beats_the_handcrafted_one(table):
    flags = ["--domain", PROJECT / f"examples/{table}.csv", "--env", 2, "--json"]
    tested = json.loads(command("eval", "general", *flags).stdout)
    assert tested["questions"] > 1000 and tested["answered"] >= 0.98
    assert tested["reward"] > tested["handcrafted_reward"] and tested["success"] > tested["handcrafted_success"] - 0.01
