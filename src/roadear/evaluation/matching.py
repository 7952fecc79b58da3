"""The largest one-to-one matching among candidate pairs."""

import numpy as np

from roadear.evaluation.spans import Indices


def maximum_matching(left: Indices, right: Indices) -> tuple[Indices, Indices]:
    """Keep as many of the pairs (left[i], right[i]) as can be kept with no member used twice."""
    # Nearly every pair has no rival, and needs no search.
    alone = (np.bincount(left)[left] == 1) & (np.bincount(right)[right] == 1)
    options: dict[int, list[int]] = {}
    for one, other in zip(left[~alone].tolist(), right[~alone].tolist(), strict=True):
        options.setdefault(one, []).append(other)
    owners: dict[int, int] = {}
    partners: dict[int, int] = {}
    exhausted: set[int] = set()
    for one in options:
        _augment(one, options, owners, partners, exhausted)
    return (
        np.concatenate([left[alone], np.fromiter(owners.values(), np.intp)]),
        np.concatenate([right[alone], np.fromiter(owners, np.intp)]),
    )


def _augment(
    start: int,
    options: dict[int, list[int]],
    owners: dict[int, int],
    partners: dict[int, int],
    exhausted: set[int],
) -> None:
    """Find `start` a partner, moving others along the shortest chain that ends at a free one."""
    reached_from: dict[int, int] = {}
    queue = [start]
    for one in queue:
        for other in options[one]:
            if other in reached_from or other in exhausted:
                continue
            reached_from[other] = one
            if other in owners:
                queue.append(owners[other])
                continue
            free: int | None = other
            while free is not None:
                taker = owners[free] = reached_from[free]
                partners[taker], free = free, partners.get(taker)
            return
    # No later chain can pass through these either, so each failure is paid for once.
    exhausted.update(reached_from)
