"""A network's view of a dataset's clips."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from roadear.audio.timebase import to_seconds
from roadear.evaluation.frame_scores import FrameScores
from roadear.synthesis.dataset import Item
from roadear.synthesis.sounds import CLIP_S
from roadear.training.method.network import AtstSed
from roadear.training.targets import STEP, step_targets

_BATCH = 6


def frame_scores(values: NDArray[np.float32], labels: Sequence[str]) -> FrameScores:
    return FrameScores(tuple(labels), values, to_seconds(STEP), CLIP_S)


def score_items(network: AtstSed, items: Sequence[Item], labels: Sequence[str]) -> dict[str, FrameScores]:
    scores = _each(network, lambda audio: network(audio)[0], items)
    return {item.path.name: frame_scores(values.numpy(), labels) for item, values in scores}


def embed_events(network: AtstSed, items: Sequence[Item]) -> NDArray[np.float32]:
    """Clips x width: the encoder's frames, averaged over each clip's first event."""
    means = []
    for item, frames in _each(network, network.frame_embeddings, items):
        weights = step_targets([item.events[:1]], [item.events[0].label], len(frames))[0][0] + 1e-9
        means.append((frames * weights).sum(dim=0) / weights.sum())
    return torch.stack(means).numpy()


@torch.no_grad()
def _each(
    network: AtstSed, run: Callable[[Tensor], Tensor], items: Sequence[Item]
) -> Iterator[tuple[Item, Tensor]]:
    network.eval()
    device = next(network.parameters()).device
    for first in range(0, len(items), _BATCH):
        batch = items[first : first + _BATCH]
        audio = torch.from_numpy(np.stack([item.load() for item in batch]))
        yield from zip(batch, run(audio.to(device)).float().cpu(), strict=True)
