"""Cameras and classes as people type them, matched against those of a site."""

from collections.abc import Iterable, Mapping, Sequence

from roadear.annotations.cells import quoted
from roadear.annotations.labels import Vocabulary
from roadear.errors import RoadearError


def known_camera(text: str, cameras: Iterable[str]) -> str:
    names = list(cameras)
    if text in names:  # A store may know a camera under two spellings.
        return text
    for name in names:
        if name.casefold() == text.strip().casefold():
            return name
    raise RoadearError(f"there is no camera {quoted(text)}{_choices(names)}")


def known_label(text: str, camera: str | None, labels: Mapping[str, Sequence[str]]) -> str:
    """The model's spelling of a class that `camera` has, or that any camera has."""
    vocabulary = Vocabulary()
    known = {
        vocabulary.label(label): label for name in ([camera] if camera else labels) for label in labels[name]
    }
    if vocabulary.label(text) not in known:
        raise RoadearError(f"there is no class {quoted(text)}{_choices(list(known.values()))}")
    return known[vocabulary.label(text)]


def _choices(names: list[str]) -> str:
    return f"; there are {', '.join(names[:10])}{', ...' * (len(names) > 10)}" if names else ""
