"""The method's dataset: ten-second mixtures as WAV files, with DESED-style tables."""

from roadear.synthesis.dataset.building import build_dataset
from roadear.synthesis.dataset.layout import CLIP_SAMPLES, PARTS, DatasetError, Description
from roadear.synthesis.dataset.reading import Dataset, Item
from roadear.synthesis.dataset.rendering import render_again
from roadear.synthesis.dataset.settings import DatasetSettings

__all__ = [
    "CLIP_SAMPLES",
    "PARTS",
    "Dataset",
    "DatasetError",
    "DatasetSettings",
    "Description",
    "Item",
    "build_dataset",
    "render_again",
]
