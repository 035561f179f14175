"""Statistics over several tasks (Agarwal et al. 2021), with stratified bootstrap intervals from SciPy.

Each function takes a list of the seeds' scores for each task, and resamples the seeds within each task.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from acerlab._interval import RESAMPLES, Interval
from acerlab._results import Variant

Floats = NDArray[np.float64]


def interquartile_mean(tasks: Iterable[ArrayLike], *, percent: float = 95) -> Interval:
    """Returns the mean of the middle half of all the scores, which must be on one scale."""
    from scipy.stats import trim_mean

    return _stratified(tasks, lambda each: trim_mean(np.concatenate(each, -1), 0.25, axis=-1), percent)


def probability_of_improvement(
    tasks: Sequence[ArrayLike], over: Sequence[ArrayLike], *, percent: float = 95
) -> Interval:
    """Returns the chance that a seed of `tasks` beats one of `over` on a random task. A tie counts as half."""
    if len(tasks) != len(over):
        raise ValueError(f"one method has {len(tasks)} tasks and the other {len(over)}; give the same tasks")

    def chance(each: Sequence[Floats]) -> Any:
        pairs = zip(each[: len(tasks)], each[len(tasks) :], strict=True)
        return np.mean([np.sign(x[..., :, None] - y[..., None, :]).mean((-2, -1)) for x, y in pairs], 0) / 2 + 0.5

    return _stratified([*tasks, *over], chance, percent)


def mean_of_tasks(tasks: Iterable[ArrayLike], *, percent: float = 95) -> Interval:
    return _stratified(tasks, lambda each: np.mean([scores.mean(-1) for scores in each], 0), percent)


def _stratified(tasks: Iterable[ArrayLike], statistic: Callable[[Sequence[Floats]], Any], percent: float) -> Interval:
    from scipy.stats import bootstrap

    samples = [np.asarray(scores, np.float64) for scores in tasks]
    if any(scores.ndim != 1 for scores in samples):
        raise ValueError("give a list of scores for each task")
    fewest = min(map(len, samples), default=0)
    if fewest == 0 or any(np.isnan(scores).any() for scores in samples):
        return Interval(np.nan, np.nan, np.nan)
    if fewest == 1:
        return Interval(float(statistic(samples)), np.nan, np.nan)
    found = bootstrap(
        samples,
        lambda *each, axis: statistic(each),
        n_resamples=RESAMPLES,
        batch=max(10**7 // max(map(len, samples)) ** 2, 1),
        confidence_level=percent / 100,
        method="percentile",
        rng=np.random.default_rng(0),
    )
    return Interval(float(statistic(samples)), *map(float, found.confidence_interval))


def methods_of(variants: Sequence[Variant]) -> dict[str, list[Floats]]:
    """Returns each method's final rewards by task, if a study tries the same methods on several tasks.

    A method is a combination of the settings that vary in the same way within every task. Within each task, the rewards
    are scaled so that the lowest of any seed is 0 and the highest is 1.
    """
    tasks: dict[str, list[Variant]] = defaultdict(list)
    for variant in variants:
        tasks[variant.task].append(variant)

    def varies_alike(key: str) -> bool:
        first, *others = (sorted(repr(variant.config.get(key)) for variant in task) for task in tasks.values())
        return len(set(first)) > 1 and all(other == first for other in others)

    keys = list(filter(varies_alike, sorted({key for variant in variants for key in variant.config})))
    methods: dict[str, list[Variant]] = defaultdict(list)
    for task in tasks.values():
        for variant in task:
            methods[", ".join(f"{key} {variant.config.get(key)}" for key in keys)].append(variant)
    is_grid = all([variant.task for variant in own] == list(tasks) for own in methods.values())
    if len(tasks) < 2 or not is_grid or not all(variant.seeds for variant in variants):
        return {}

    def scaled(variant: Variant) -> Floats:
        rewards = np.concatenate([other.final["reward"] for other in tasks[variant.task]])
        return np.asarray((variant.final["reward"] - rewards.min()) / (np.ptp(rewards) or 1))

    def shared_name(own: list[Variant]) -> str:
        return ", ".join(part for part in own[0].name.split(", ") if all(part in v.name.split(", ") for v in own))

    names = list(map(shared_name, methods.values()))
    names = names if all(names) and len(set(names)) == len(names) else list(methods)
    return {name: list(map(scaled, own)) for name, own in zip(names, methods.values(), strict=True)}
