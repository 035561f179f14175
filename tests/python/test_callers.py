"""What real callers say, and the errors with which they are heard."""

import csv
import json
import random
from pathlib import Path

import pytest

import acerlab
from support import PROJECT, command, report

HOTELS, TRAINS = PROJECT / "examples/hotels.csv", PROJECT / "examples/trains.csv"
NOT_CAUGHT = [("null()", 0.9), ("negate()", 0.1)]


def rows_of(table):
    with open(table, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def slots_of(reply):
    return {item["slot"] for item in reply.items}


def wishes_of(reply):
    return {item["slot"]: item["value"] for item in reply.constraints}


def offered(talk, words="inform(kind=hotel, area=park)"):
    reply = talk.step(words)
    for _ in range(8):
        if reply.kind == "offer":
            return reply
        reply = talk.step("inform(this=dontcare)" if reply.kind == "request" else "affirm()")
    raise AssertionError(reply)


def restores(talk, table=HOTELS):
    other = acerlab.Conversation(table)
    other.restore(talk.save())
    return other.step("reqalts()") == talk.step("reqalts()")


@pytest.fixture
def talk():
    return acerlab.Conversation(HOTELS)


@pytest.fixture
def rules():
    """The handcrafted policy, which can be counted on to confirm and select."""
    return acerlab.Conversation("handcrafted", domain=HOTELS)


@pytest.mark.parametrize("policy", ["general", "handcrafted"])
def test_a_question_before_any_offer_is_answered_within_two_turns(policy):
    talk = acerlab.Conversation(policy, domain=HOTELS)
    talk.step("inform(kind=guest house, area=airport)")
    reply = next(reply for reply in (talk.step("request(phone)") for _ in range(2)) if reply.row)
    assert "phone" in slots_of(reply) and (reply.row["kind"], reply.row["area"]) == ("guest house", "airport")


def test_it_says_that_it_did_not_catch_that_and_counts_the_misses(talk):
    offer = offered(talk)
    replies = [talk.step(NOT_CAUGHT), talk.step([]), talk.step("request(phone)")]
    assert [(reply.kind, reply.misses) for reply in replies] == [("reprompt", 1), ("reprompt", 2), ("answer", 0)]
    assert replies[0].text == "Sorry, I did not catch that." and replies[2].row == offer.row and restores(talk)
    assert talk.step("inform(kind=campsite)").kind == "no_match" and talk.step(NOT_CAUGHT).kind == "reprompt"


def test_the_answer_after_a_reprompt_is_to_the_question_before_it(rules):
    question = rules.step([("inform(area=park)", 0.7)])
    assert question.kind == "confirm" and rules.step([]).text.endswith(question.text)
    assert rules.step("yes").kind == "request" and wishes_of(rules.step([])) == {"area": "park"}


def test_a_value_that_is_barely_believed_gets_an_open_question(talk):
    reply = talk.step([("inform(kind=hotel)", 0.95), ("inform(area=park)", 0.03), ("inform(area=airport)", 0.02)])
    assert reply.kind in ("request", "offer")


def test_certain_constraints_that_match_nothing_are_reported_at_once():
    run = acerlab.train(domain=HOTELS, dialogues=200, progress=False)
    for policy in ("general", run):
        talk = acerlab.Conversation(policy, domain="restaurants")
        pairs = [(food, area) for food in ("thai", "japanese", "greek", "italian") for area in ("harbour", "old town")]
        replies = [talk.restart() and talk.step(f"inform(food={food}, area={area})") for food, area in pairs]
        replies.append(talk.restart() and talk.step("inform(food=danish)"))
        assert all((reply.kind == "no_match") == (reply.matches == 0) for reply in replies) and replies[-1].matches == 0


def test_a_question_about_the_offer_gets_only_its_answer(talk):
    offered(talk)
    assert slots_of(talk.step("request(phone)")) == {"name", "phone"}
    assert slots_of(talk.step("request(area)")) == {"name", "area"}


def test_every_act_of_an_entry_counts(rules):
    assert rules.step([("inform(kind=hotel)", 0.7)]).act == 'confirm(kind="hotel")'
    reply = rules.step([("affirm()+inform(area=park)", 0.9), ("hello()", 0.05)])
    assert wishes_of(reply) == {"kind": "hotel", "area": "park"} and reply.kind == "request" and not reply.ignored
    first = offered(rules, "deny(stars=1); inform(price=dontcare)")
    other = rules.step("reqalts()+request(phone)+confirm(stars=3)")
    assert other.row != first.row and {"phone", "stars"} <= slots_of(other)
    assert not rules.step("request(address)+bye()").over and rules.step("thankyou()+bye()").over


def test_an_entry_that_is_partly_unknown_keeps_the_rest(talk):
    reply = talk.step([("inform(kind=campsite, area=park)", 0.9), ("hello()", 0.05)])
    assert reply.kind == "no_match" and "kind campsite" in reply.text and wishes_of(reply)["area"] == "park"
    assert restores(talk)
    reply = talk.step("inform(colour=red, kind=hotel, phone=1)+sing()")
    assert reply.ignored == ["colour=red", "phone=1", "sing()"] and wishes_of(reply) == {
        "kind": "hotel",
        "area": "park",
    }
    with pytest.raises(ValueError, match='there is no slot "colour"'):
        talk.step("inform(colour=red)")


@pytest.mark.parametrize("dontcare", ["inform(=dontcare)", "inform(this=dontcare)"])
@pytest.mark.parametrize(("kind", "park", "airport"), [("confirm", 0.7, 0), ("select", 0.5, 0.4)])
def test_a_dontcare_without_a_slot_is_about_the_one_in_question(rules, dontcare, kind, park, airport):
    assert rules.step([("inform(area=park)", park), ("inform(area=airport)", airport)]).kind == kind
    assert wishes_of(rules.step(dontcare)) == {"area": "dontcare"}


def test_no_thanks_brings_another_row_until_none_is_left():
    Path("inns.csv").write_text(
        "name,area\n" + "".join(f"inn {i},{'north' if i < 70 else 'south'}\n" for i in range(80))
    )
    talk = acerlab.Conversation("inns.csv")
    names = [offered(talk, "inform(area=north)").row["name"]] + [talk.step("no thanks").row["name"] for _ in range(69)]
    assert len(set(names)) == 70 and [talk.step(words).kind for words in ("no thanks", "north")] == ["no_more"] * 2
    assert talk.step("inn 3").row["name"] == "inn 3"


def test_a_restart_starts_again_unless_it_is_doubtful(talk):
    offered(talk)
    assert talk.step([("restart()", 0.5)]).constraints
    reply = talk.step("restart()")
    assert (reply.kind, reply.constraints) == ("hello", []) and len(json.loads(talk.save())["turns"]) == 1
    offered(talk)
    assert wishes_of(talk.step("start again, a hostel")) == {"kind": "hostel"} and restores(talk)


def test_a_doubtful_bye_is_checked_at_a_threshold_that_can_be_set(talk):
    assert [talk.step(line).kind for line in ([("bye()", 0.5)], [("bye()", 0.7)], "no")] == [
        "reqmore",
        "reqmore",
        "bye",
    ]
    assert acerlab.Conversation(HOTELS, bye_confidence=0.5).step([("bye()", 0.5)]).over
    assert not acerlab.Conversation(HOTELS, bye_confidence=0.95).step([("bye()", 0.9)]).over


@pytest.mark.parametrize(
    "words", ["inform(departs>=10:00)", "inform(departs>9:59 am)", "10:00 or later", "after 09:59"]
)
def test_times_are_ordered(words):
    talk = acerlab.Conversation(TRAINS)
    assert talk.step(words).matches == sum(row["Departs"] >= "10:00" for row in rows_of(TRAINS)) and restores(
        talk, TRAINS
    )
    assert talk.step("least(departs)").row["Departs"] == min(
        row["Departs"] for row in rows_of(TRAINS) if row["Departs"] >= "10:00"
    )
    with pytest.raises(ValueError, match="not clear"):
        talk.step("departs after 10")


@pytest.mark.parametrize(
    "form", ["2026-{m:02}-{d:02}", "{d}/{m}/2026", "{m}/{d}/2026", "{d}.{m}.2026", "{d} {name} 2026"]
)
def test_dates_are_ordered(form):
    days = [(month, day) for month in (2, 3, 10) for day in range(1, 28, 4)]
    cells = [form.format(m=month, d=day, name={2: "Feb", 3: "March", 10: "Oct"}[month]) for month, day in days]
    Path("gigs.csv").write_text("name,date\n" + "".join(f"gig {i},{cell}\n" for i, cell in enumerate(cells)))
    talk = acerlab.Conversation("gigs.csv")
    reply = talk.step("inform(date>2026-03-05)")
    assert reply.matches == sum(day > (3, 5) for day in days)
    assert reply.constraints[0]["conditions"] == [{"op": ">", "values": ["2026-03-05"]}]
    assert talk.step("most(date)").row["date"] == cells[-1]


def test_dates_whose_order_is_unclear_stay_text_and_say_so():
    Path("gigs.csv").write_text(
        "name,hall,date\n" + "".join(f"gig {i},{'ab'[i % 2]},{i % 12 + 1}/{i // 12 + 1}/2026\n" for i in range(30))
    )
    assert "the day or the month may come first" in command("domain", "gigs.csv").stdout


def test_a_user_can_ask_for_a_cheaper_row_the_cheapest_and_how_many_match(talk):
    prices = sorted(int(row["price"]) for row in rows_of(HOTELS) if row["kind"] == "hotel" and row["price"].isdigit())
    with pytest.raises(ValueError, match="has been offered"):
        talk.step("a cheaper one")
    counted = talk.step("how many hotels are there?")
    assert counted.kind == "count" and counted.text.startswith(f"I have {counted.matches} items with kind hotel")
    assert int(talk.step("most(price)").row["price"]) == prices[-1]
    cheaper = talk.step("a cheaper one")
    assert int(cheaper.row["price"]) < prices[-1] and "price" in slots_of(cheaper)
    assert [int(talk.step(words).row["price"]) for words in ("the cheapest", "anything else?")] == prices[:2]
    assert slots_of(talk.step("how many stars?")) == {"name", "stars"} and restores(talk)


def test_a_question_beside_the_cheapest_is_about_the_cheapest(talk):
    offered(talk, "inform(kind=hotel)")
    dearest = talk.step("most(price)")
    reply = talk.step("the phone of the cheapest")
    assert "phone" in slots_of(reply) and int(reply.row["price"]) < int(dearest.row["price"])


def test_an_unknown_name_is_not_taken_for_the_row_on_offer(talk):
    offered(talk)
    for words in ("request(phone, name=nowhere inn)", "inform(name=nowhere inn)+request(address)"):
        with pytest.raises(ValueError, match='there is no name "nowhere inn"'):
            talk.step(words)


def test_a_yes_or_no_counts_beside_other_acts(rules):
    assert rules.step([("inform(area=park)", 0.7)]).kind == "confirm"
    rules.step("affirm()+reqalts()")
    assert rules.step("hello()").kind != "confirm"
    first = offered(rules)
    assert rules.step(f"no thanks, {first.row['stars']} stars").row != first.row


def test_a_date_stands_for_its_whole_day_and_a_range_cannot_pass_midnight():
    cells = [f"2027-03-0{day} {hour}:30" for day in (1, 2, 3) for hour in range(10, 15)]
    Path("gigs.csv").write_text("name,when\n" + "".join(f"gig {i},{cell}\n" for i, cell in enumerate(cells)))
    for sign, count in {"=": 5, "!=": 10, "<": 5, "<=": 10, ">": 5, ">=": 10}.items():
        talk = acerlab.Conversation("gigs.csv")
        assert talk.step(f"inform(when{sign}2027-03-02)").matches == count and restores(talk, "gigs.csv")
    with pytest.raises(ValueError, match="ends before it starts"):
        acerlab.Conversation(TRAINS).step("inform(departs>=22:00, departs<=02:00)")


def logs_of(transcripts):
    for call, line in enumerate(Path(transcripts).read_text().splitlines()):
        for turn in json.loads(line)["exchanges"]:
            if turn["user"]:
                yield {"call": call, "act": turn["user"], "heard": [{"act": turn["heard"] or turn["user"]}]}


def fit(lines, *flags):
    Path("logs.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return report("fit-errors", "logs.jsonl", *flags)


def test_simulated_people_and_their_errors_are_like_those_of_dstc2():
    report("eval", "general", "--domain", "restaurants", "--env", 7, "--dialogues", 2000, "--transcripts", "t.jsonl")
    turns = list(logs_of("t.jsonl"))
    found = fit(turns)["logs"]
    found["silent"] = sum(turn["act"] == "null()" for turn in turns) / len(turns)
    found["no match"] = sum("name=none" in line for line in Path("t.jsonl").read_text().splitlines()) / 2000
    real = {
        "wrong": 0.23,
        "nothing_heard": 0.53,
        "after_error": 0.34,
        "after_none": 0.19,
        "silent": 0.07,
        "no match": 0.43,
    }
    assert {name: found[name] for name in real} == pytest.approx(real, rel=0.2)


def own_logs(count):
    """A recogniser that mistakes 8% of values, or 50% right after a mistake, and knows when it may have."""
    draws, wrong = random.Random(0), False
    for turn in range(count):
        wrong = draws.random() < (0.5 if wrong and turn % 10 else 0.08)
        score = draws.uniform(0.5, 0.7) if wrong else draws.uniform(0.6, 1)
        acts = ["inform(size=big)", "inform(size=small)"][:: -1 if wrong else 1]
        heard = [{"act": acts[0], "confidence": score}, {"act": acts[1], "confidence": 1 - score}]
        yield {"call": turn // 10, "act": "inform(size=big)", "heard": heard}


def test_the_fit_follows_logs_that_are_unlike_the_default_and_training_takes_it():
    found = fit(own_logs(5000), "--out", "ours.json")
    assert found["model"]["nothing_heard"] < 0.02 and found["model"]["truth_listed"] > 0.98
    for name in ("wrong", "after_error", "after_none", "score_if_right", "score_if_wrong", "right_under_0.7"):
        assert found["model"][name] == pytest.approx(found["logs"][name], rel=0.1), name

    run = acerlab.train(domain=HOTELS, errors="ours.json", dialogues=40, stop_after=20, progress=False)
    task = {"domain": HOTELS, "dialogues": 2000}
    assert (
        acerlab.evaluate("general", errors="ours.json", **task).reward
        > acerlab.evaluate("general", env=7, **task).reward + 0.3
    )
    with pytest.raises(ValueError, match="--errors is for envs 7 and 8"):
        acerlab.evaluate("general", errors="ours.json", env=3)
    Path("ours.json").unlink()
    assert acerlab.train(resume=run, progress=False).complete and acerlab.evaluate(run, env=3, dialogues=5).turns > 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "not one JSON object"),
        ('{"act": "affirm()"}', 'write a turn as {"call"'),
        ('{"act": "ack()", "heard": [{"act": "ack()", "score": 0.5}]}', 'has no "confidence"'),
        ('{"act": "sing()", "heard": []}', 'there is no act "sing"'),
        ('{"act": "ack()", "heard": [{"act": "ack()", "confidence": 80}]}', "give one from 0 to 1"),
        ('{"act": "ack()", "heard": [{"act": "ack()", "confidence": "0.8"}]}', "must be a number"),
    ],
)
def test_a_bad_line_of_the_logs_is_named(line, message):
    Path("logs.jsonl").write_bytes(b'\xef\xbb\xbf{"act": "ack()", "heard": []}\r\n\r\n' + line.encode())
    failed = command("fit-errors", "logs.jsonl")
    assert failed.returncode == 2 and "logs.jsonl:3: " in failed.stderr and message in failed.stderr
    assert not Path("errors.json").exists()


def test_the_fitted_file_replaces_no_other_and_is_checked():
    fit(own_logs(3))
    assert "something other than fitted errors" in command("fit-errors", "logs.jsonl", "--out", "logs.jsonl").stderr
    Path("errors.json").write_text(json.dumps(json.loads(Path("errors.json").read_text()) | {"error_rate": -1}))
    with pytest.raises(ValueError, match="/error_rate must be a number from 0 to 1"):
        acerlab.evaluate("general", errors="errors.json")
