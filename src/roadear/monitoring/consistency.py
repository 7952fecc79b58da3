"""Checks that need the whole of the settings, and the cameras' models."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from roadear.annotations.cells import quoted
from roadear.detection.model import Model
from roadear.errors import RoadearError
from roadear.monitoring.names import known_camera, known_label
from roadear.monitoring.settings import WatchSettings

Labels = dict[str, tuple[str, ...]]
"""The classes of each camera's model."""


def consistent(settings: WatchSettings) -> tuple[WatchSettings, Labels]:
    """The settings with every camera and class spelt as the site spells it."""
    if not settings.cameras:
        raise RoadearError("there is no camera; add a [[camera]] with a name and a source")
    of_model: dict[Path | None, tuple[str, ...]] = {}
    labels: Labels = {}
    cameras, mutes, taken = [], [], set()
    for camera in settings.cameras:
        with _at(f"camera {quoted(camera.name)}"):
            if camera.name.casefold() in taken:
                raise RoadearError("name: another camera has it too")
            taken.add(camera.name.casefold())
            if camera.model not in of_model:
                with _at("model"):
                    of_model[camera.model] = tuple(Model(camera.model).description.labels)
            labels[camera.name] = of_model[camera.model]
            with _at("classes"):
                classes = dict.fromkeys(
                    known_label(text, camera.name, labels) for text in camera.classes or ()
                )
        cameras.append(camera.model_copy(update={"classes": tuple(classes) or None}))
    for number, mute in enumerate(settings.mutes, 1):
        with _at(f"mute {number}"):
            name = None if mute.camera is None else known_camera(mute.camera, labels)
            label = None if mute.label is None else known_label(mute.label, name, labels)
        mutes.append(mute.model_copy(update={"camera": name, "label": label}))
    return settings.model_copy(update={"cameras": tuple(cameras), "mutes": tuple(mutes)}), labels


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except RoadearError as error:
        raise RoadearError(f"{place}: {error}") from None
