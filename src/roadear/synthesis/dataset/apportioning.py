"""Dealing whole sources to the three splits, as near to 6:2:2 in each stratum as their sizes allow."""

from collections import Counter
from collections.abc import Collection, Mapping

from numpy.random import Generator

SHARES = {"train": 0.6, "val": 0.2, "test": 0.2}


def apportion(
    sources: Mapping[str, Counter[str]],
    given: Mapping[str, str],
    essential: Collection[str],
    random: Generator,
) -> dict[str, str]:
    """A split for each source, from its counts by stratum. Those in `given` keep theirs.

    The largest go first, each where it fills the most of what is lacking. A split that has nothing of an
    `essential` stratum is served before that stratum runs out.
    """
    totals = sum(sources.values(), Counter[str]())
    held = {split: Counter[str]() for split in SHARES}
    splits = {name: given[name] for name in sources if name in given}
    for name, split in splits.items():
        held[split].update(sources[name])
    free = [name for name in sources if name not in splits]
    free = sorted((free[i] for i in random.permutation(len(free))), key=lambda name: -sources[name].total())
    left = Counter(stratum for name in free for stratum in sources[name])

    def need(split: str, counts: Counter[str]) -> tuple[int, float]:
        last_chances = sum(
            not held[split][stratum] and left[stratum] <= sum(not other[stratum] for other in held.values())
            for stratum in counts
            if stratum in essential
        )
        lack = sum(n * (SHARES[split] * totals[key] - held[split][key]) for key, n in counts.items())
        return last_chances, round(lack, 6)

    for name in free:
        needs = {split: need(split, sources[name]) for split in SHARES}
        splits[name] = max(needs, key=needs.__getitem__)
        held[splits[name]].update(sources[name])
        left.subtract(sources[name].keys())
    return splits
