"""Dealing whole sources to the three splits, as near to 6:2:2 in each stratum as their sizes allow."""

from collections import Counter
from collections.abc import Collection, Mapping

from numpy.random import Generator

SHARES = {"train": 0.6, "val": 0.2, "test": 0.2}

_MOST_ATTEMPTS = 40
_PLACEMENTS = 4000
"""Over all attempts. Many small sources come out even at the first."""

Sources = Mapping[str, Counter[str]]
"""For each source, how many pieces it has of each stratum."""


def apportion(
    sources: Sources, given: Mapping[str, str], essential: Collection[str], random: Generator
) -> dict[str, str]:
    """The best of several deals. Sources in `given` keep their split.

    It matters most that each split has some of every `essential` stratum, and next that the shares are met.
    """
    totals = sum(sources.values(), Counter[str]())

    def fault(splits: dict[str, str]) -> tuple[int, float]:
        held = _holdings(sources, splits)
        gaps = sum(not held[split][key] for split in SHARES for key in essential)
        errors = (
            (held[split][key] / n - SHARES[split]) ** 2 for split in SHARES for key, n in totals.items()
        )
        return gaps, round(sum(errors), 9)

    attempts = min(_PLACEMENTS // (len(sources) + 1) + 1, _MOST_ATTEMPTS)
    return min((_deal(sources, totals, given, essential, random) for _ in range(attempts)), key=fault)


def _deal(
    sources: Sources,
    totals: Counter[str],
    given: Mapping[str, str],
    essential: Collection[str],
    random: Generator,
) -> dict[str, str]:
    """Roughly the largest first, each to the split where it fills the most of what is lacking."""
    splits = dict(given)
    held = _holdings(sources, splits)
    free = [name for name in sources if name not in splits]
    free.sort(key=lambda name: -sources[name].total() * random.uniform(0.5, 1.5))
    left = Counter(key for name in free for key in sources[name])

    def need(split: str, counts: Counter[str]) -> tuple[int, float]:
        last_chances = sum(
            not held[split][key] and left[key] <= sum(not other[key] for other in held.values())
            for key in counts
            if key in essential
        )
        lack = sum(n * (SHARES[split] * totals[key] - held[split][key]) for key, n in counts.items())
        return last_chances, round(lack, 6)

    for name in free:
        needs = {split: need(split, sources[name]) for split in SHARES}
        splits[name] = max(needs, key=needs.__getitem__)
        held[splits[name]].update(sources[name])
        left.subtract(sources[name].keys())
    return splits


def _holdings(sources: Sources, splits: Mapping[str, str]) -> dict[str, Counter[str]]:
    held = {split: Counter[str]() for split in SHARES}
    for name, split in splits.items():
        held[split].update(sources[name])
    return held
