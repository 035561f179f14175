"""Tests each claim of Weisz's thesis and the KTD paper (docs/learners.md) as a measurement and its required range."""

from collections.abc import Callable, Iterator, Mapping
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from acerlab.report import Interval, Study, Variant, interval

Seeds = NDArray[np.float64]
Measure = Callable[[Variant], Seeds]

MORE, LESS = (0, inf), (-inf, 0)
ALIKE = (-3, 3)  # in percentage points of success
FIRST_ROUND = 200  # a claim with more seeds than this is a retest with added seeds


class Claim(NamedTuple):
    source: str
    text: str
    measure: str
    seeds: int
    found: Interval
    needs: tuple[float, float]

    def verdict(self) -> str:
        """Decides only if the confidence interval lies wholly inside or wholly outside the required range."""
        low, high = self.needs
        if low < self.found.low and self.found.high < high:
            return "holds"
        return "**does not hold**" if self.found.high < low or high < self.found.low else "undecided"

    def row(self) -> str:
        low, high = (f"{bound:g}".replace("-", "\N{MINUS SIGN}") for bound in self.needs)
        needs = f"< {high}" if self.needs[0] == -inf else f"> {low}" if self.needs[1] == inf else f"{low} to {high}"
        cells = (self.source, self.text, self.measure, needs, str(self.seeds), self.found.text(), self.verdict())
        return f"| {' | '.join(cells)} |"


def success(variant: Variant) -> Seeds:
    return variant.final["success"]


def reward(variant: Variant) -> Seeds:
    return variant.final["reward"]


def turns(variant: Variant) -> Seeds:
    return variant.final["turns"]


def early_success(variant: Variant) -> Seeds:
    """Returns the mean success over the first 1,000 training dialogues, a quarter of the thesis' training."""
    return np.asarray(variant.curves["success"][variant.dialogues <= 1000].mean(0))


def jitter(variant: Variant) -> Seeds:
    """Returns the mean absolute change in success from one periodic test to the next."""
    return np.asarray(np.abs(np.diff(variant.curves["success"], axis=0)).mean(0))


def over_error_rates(variant: Variant, metric: str) -> Seeds:
    return np.asarray(np.mean([test.scores[metric] for test in variant.by_error_rate.values()], axis=0))


def noisy_success(variant: Variant) -> Seeds:
    return over_error_rates(variant, "success")


def noisy_reward(variant: Variant) -> Seeds:
    return over_error_rates(variant, "reward")


def spike(variant: Variant) -> Seeds:
    """Returns the success at the training error rate of 15%, minus the mean success at 10% and 20%."""
    low, trained, high = (variant.by_error_rate[rate].scores["success"] for rate in (0.1, 0.15, 0.2))
    return trained - (low + high) / 2


def log_seconds(variant: Variant) -> Seeds:
    return np.asarray(np.log10(variant.seconds))


def compare(measure: Measure, variant: Variant, minus: Variant | None = None) -> Seeds:
    """Measures `variant`, less `minus` if given. Seeds are paired, since a seed fixes the simulated users of both."""
    if minus is None:
        return measure(variant)
    _, own, others = np.intersect1d(variant.seeds, minus.seeds, return_indices=True)
    return measure(variant)[own] - measure(minus)[others]


def interval_of(found: Seeds) -> Interval:
    """Returns the confidence interval. A retest uses a stricter level, to correct for multiple comparisons."""
    return interval(found, percent=95 if len(found) <= FIRST_ROUND else 97.5)


def all_claims(studies: Mapping[str, Study]) -> Iterator[Claim]:
    source, study = "", ""

    def claim(text: str, measure: Measure, of: str, minus: str | None, needs: tuple[float, float]) -> Claim:
        """Builds a claim. `of` and `minus` name variants of the current study, or of another as "study: variant"."""
        names = [name for name in (of, minus) if name]
        places = (name.rpartition(": ") for name in names)
        found = compare(measure, *(studies[other or study][name] for other, _, name in places))
        label = measure.__name__.replace("_", " ") + ": " + " \N{MINUS SIGN} ".join(names)
        return Claim(source, text, label, len(found), interval_of(found), needs)

    source, study = "4.1 to 4.3", "rivals"
    yield claim("ACER is comparable to GP", success, "ACER", "GP", ALIKE)
    study = "rivals-replication"
    yield claim("It succeeds a little less often", success, "ACER", "GP", LESS)
    study = "rivals"
    yield claim("It needs fewer turns", turns, "ACER", "GP", LESS)
    yield claim("It earns more", reward, "ACER", "GP", MORE)
    for learner in ("eNAC", "A2C"):
        yield claim(f"It far exceeds {learner}", reward, "ACER", learner, (1, inf))

    source, study = "4.4", "trust-region"
    on, off = "trust-region parameter", "trust-region off"
    yield claim("The trust region speeds early learning", early_success, on, off, MORE)
    yield claim("It changes little in the end", success, on, off, ALIKE)

    source, study = "4.5, 4.6", "no-masks"
    yield claim("Learning is slower without masks", early_success, "ACER", "rivals: ACER", LESS)
    yield claim("GP is then faster at first", early_success, "GP", "ACER", MORE)
    yield claim("They are comparable in the end", success, "ACER", "GP", ALIKE)

    source = "4.7"
    study = "truncation-replication"
    yield claim("c = 5 learns faster than 1", early_success, "truncation 5", "truncation 1", MORE)
    study = "truncation-early"
    yield claim("c = 5 learns faster than 20", early_success, "truncation 5", "truncation 20", MORE)
    study = "truncation"
    for c in (1, 20):
        yield claim(f"c = {c} ends about the same", success, f"truncation {c}", "truncation 5", ALIKE)

    source, study = "4.8", "trust-delta"
    for delta in (10, 50):
        yield claim(f"δ = {delta} is erratic", jitter, f"trust-delta {delta}", "trust-delta 1", MORE)

    source, study = "4.9", "average-decay"
    baseline = "average-decay 0.99"
    for beta in (0.5, 0.9):
        yield claim(f"β = {beta} fails to converge", success, f"average-decay {beta}", baseline, (-inf, -3))
    yield claim("β = 0.95 is faster than 0.99", early_success, "average-decay 0.95", baseline, MORE)

    source, study = "4.10", "updates"
    yield claim("n = 10 stays poor", success, "updates 10", "updates 1", (-inf, -3))
    for n in (30, 50):
        yield claim(f"n = {n} diverges", success, f"updates {n}", None, (-inf, 50))

    source, study = "4.11", "master"
    yield claim("Master actions are slower to learn", early_success, "ACER, master", "ACER, summary", LESS)
    yield claim("They end about the same", success, "ACER, master", "ACER, summary", ALIKE)

    source, study = "4.12", "master-no-masks"
    for learner in ("ACER", "GP"):
        yield claim(f"Without masks {learner} ends at about 97%", success, f"{learner}, master", None, (94, 100))
    yield claim("GP is more sample efficient", early_success, "GP, master", "ACER, master", MORE)
    yield claim("GP takes vastly longer: 32 times", log_seconds, "GP, master", "ACER, master", (1, inf))

    source, study = "4.13, 4.14", "errors"
    yield claim("There is no spike at the errors of training", spike, "ACER, summary", None, (-inf, 1))
    yield claim("eNAC is far behind", noisy_success, "eNAC, summary", "ACER, summary", (-inf, -3))
    yield claim("GP beats ACER on summary actions", noisy_success, "GP, summary", "ACER, summary", MORE)
    for learner in ("ACER", "GP"):
        for verb, measure in (("succeeds", noisy_success), ("earns", noisy_reward)):
            text = f"{learner} {verb} more with master actions"
            yield claim(text, measure, f"{learner}, master", f"{learner}, summary", MORE)

    study = "ktd"
    gptd, linear, mlp, enriched = (
        f"{name}, error-rate 0." for name in ("GPTD", "linear KTD", "MLP KTD", "enriched KTD")
    )
    source = "KTD 1"
    yield claim("Linear KTD saves nearly 2.5 turns", turns, f"{linear}1", f"{gptd}1", (-inf, -2))
    source = "KTD 2"
    yield claim("The MLP beats GPTD", reward, f"{mlp}1", f"{gptd}1", MORE)
    yield claim("The enriched state changes little", reward, f"{enriched}1", f"{mlp}1", (-1, 1))
    source = "KTD 3"
    yield claim("The MLP beats GPTD in noise too", reward, f"{mlp}5", f"{gptd}5", MORE)
    yield claim("There the enriched state does better", reward, f"{enriched}5", f"{mlp}5", MORE)


def table(studies: Mapping[str, Study]) -> str:
    """In Markdown."""
    heading = ["| Figure | Claim | Measure | It needs | Seeds | Ours | Verdict |", "|---|---|---|---|---|---|---|"]
    return "\n".join([*heading, *(claim.row() for claim in all_claims(studies))]) + "\n"
