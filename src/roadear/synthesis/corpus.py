"""A corpus's list of clips, from a manifest or from plain folders. No audio is loaded here."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from roadear.annotations.cells import quoted
from roadear.annotations.event_tables import ALIASES, NO_EVENT
from roadear.annotations.labels import Vocabulary
from roadear.annotations.tables import BLANKS, Row, read_table
from roadear.audio import find_recordings
from roadear.errors import CorpusError
from roadear.events import Seconds

_ROLES = ("event", "background", "distractor", "scene", "wild", "unlabelled")
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test", "": ""}
_SPLITS |= dict.fromkeys(("val", "valid", "validation"), "val")
_OPTIONAL = ("label", "split", "group", "onset", "offset", "origin")
_ALIASES = {"filename": "file", "event_label": "label", "class": "label"}
_ALIASES |= {alias: column for alias, column in ALIASES.items() if column in ("onset", "offset")}
_ALIASES |= dict.fromkeys(("set", "subset", "partition"), "split")
_VAL_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Clip:
    path: Path
    role: str
    label: str
    group: str
    """The source recording. All of its clips lie in one split."""
    split: str = ""
    onset: Seconds | None = None
    offset: Seconds | None = None
    origin: str = ""
    part: tuple[float, float] = (0.0, 1.0)
    """The stretch of the file to use, as shares of its length."""
    provisional: bool = field(default=False, repr=False, compare=False)
    """The corpus named no split, so `split` and `part` were chosen for the student and bind nobody else."""


def read_corpus(path: Path) -> list[Clip]:
    """The clips of a manifest, of a folder with a manifest in it, or of plain folders, each with a split."""
    if path.is_dir():
        manifests = sorted(p for p in path.iterdir() if p.name.lower() in ("manifest.tsv", "manifest.csv"))
        if len(manifests) > 1:
            raise CorpusError(f"{path}: has two manifests; name the one to use")
        clips = _read_manifest(manifests[0]) if manifests else _read_folders(path)
    else:
        clips = _read_manifest(path)
    return _with_splits(list(clips))


def _read_manifest(path: Path) -> Iterator[Clip]:
    vocabulary = Vocabulary()
    splits: dict[Path | str, str] = {}
    for row in read_table(path, ("file", "role"), _OPTIONAL, _ALIASES):
        clip = _clip(row, path.parent, vocabulary)
        for source in (clip.group, clip.path) if clip.split else ():
            if (other := splits.setdefault(source, clip.split)) != clip.split:
                raise row.error(
                    f"{source} is in both {other} and {clip.split}; keep a recording in one split"
                )
        yield clip


def _clip(row: Row, folder: Path, vocabulary: Vocabulary) -> Clip:
    file, role = row.text("file").replace("\\", "/"), _role(row.text("role"))
    label, split = vocabulary.label(_text(row, "label")), _SPLITS.get(_text(row, "split").casefold())
    onset, offset = row.seconds("onset"), row.seconds("offset")
    # macOS stores an accent apart from its letter, and a keyboard types them as one.
    spellings = (file, *(unicodedata.normalize(form, file) for form in ("NFC", "NFD")))
    if not (found := next((name for name in spellings if (folder / name).is_file()), None)):
        raise row.error(f"there is no file {folder / file}" if file else "file is empty")
    if role not in _ROLES:
        raise row.error(f"role is {quoted(row.text('role'))}; use one of {', '.join(_ROLES)}")
    if split is None:
        raise row.error(f"split is {quoted(row.text('split'))}; use train, val or test")
    if role == "event" and label.casefold() in ("", "none"):
        raise row.error("an event needs a label")
    if role == "wild" and not label:
        raise row.error("a wild clip needs a label: its class, or none; without one, its role is unlabelled")
    if (onset or 0) < 0 or (offset is not None and offset <= (onset or 0)):
        raise row.error("onset must be 0 or more, and offset must come after it")
    group = _text(row, "group") or found
    return Clip(folder / found, _part(role, label), label, group, split, onset, offset, row.text("origin"))


def _text(row: Row, column: str) -> str:
    """Empty for NA or a dash, which would otherwise become a class, or one group of unrelated recordings."""
    text = row.text(column)
    is_blank = text.casefold() in BLANKS and (column, text.casefold()) != ("label", "none")
    return "" if is_blank else text


def _part(role: str, label: str) -> str:
    """A filmed clip of no incident is one more distractor."""
    return "distractor" if role == "wild" and label.casefold() in NO_EVENT else role


def _read_folders(root: Path) -> Iterator[Clip]:
    roles = {folder: _role(folder.name) for folder in sorted(root.iterdir())}
    if not {"event", "background"} <= set(roles.values()):
        raise CorpusError(f"{root}: needs a manifest.tsv, or the folders events/LABEL/ and backgrounds/")
    vocabulary = Vocabulary()
    for folder, role in roles.items():
        if role in _ROLES and role != "scene" and folder.is_dir():
            yield from folder_clips(folder, role, vocabulary)


def _role(name: str) -> str:
    return name.casefold().removesuffix("s").replace("unlabeled", "unlabelled")


def folder_clips(folder: Path, role: str, vocabulary: Vocabulary) -> Iterator[Clip]:
    """The clips of one role. Folders name the classes, and one below them holds a recording's cuts."""
    for path in find_recordings([folder]):
        if path == folder:  # It is empty.
            continue
        parts = path.relative_to(folder).parts
        if role in ("event", "wild") and len(parts) == 1:
            raise CorpusError(
                f"{path}: put it in a folder named after its class, such as {folder / 'gunshot'}, "
                "or name the folder above"
            )
        label = vocabulary.label(parts[0]) if len(parts) > 1 and role != "background" else ""
        yield Clip(path, _part(role, label), label, group="/".join((role, *parts[: 2 if label else 1])))


def _with_splits(clips: list[Clip]) -> list[Clip]:
    """Hold out a fifth of each class's recordings for validation, where the corpus gives them no split."""
    given = {clip.path: clip.split for clip in clips if clip.split}
    splits = {clip.group: given[clip.path] for clip in clips if clip.path in given}
    clips = [replace(clip, provisional=clip.group not in splits) for clip in clips]
    families: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for clip in clips:
        families[clip.role, clip.label if clip.role == "event" else ""].add(clip.group)
    for groups in families.values():
        free = sorted(
            groups - splits.keys(), key=lambda group: hashlib.sha256(ascii(group).encode()).digest()
        )
        wanted = max(round(_VAL_SHARE * len(groups)), 1) if len(groups) > 1 else 0
        missing = wanted - sum(splits.get(group) == "val" for group in groups)
        splits |= {group: "val" if rank < missing else "train" for rank, group in enumerate(free)}
    lone_street = len(families["background", ""]) == 1
    result = []
    for clip in clips:
        if clip.role == "background" and lone_street and clip.provisional:  # Its end stands in for another.
            result.append(replace(clip, split="train", part=(0.0, 1 - _VAL_SHARE)))
            result.append(replace(clip, split="val", part=(1 - _VAL_SHARE, 1.0)))
        else:
            result.append(replace(clip, split=given.get(clip.path, splits[clip.group])))
    return result


def labels_to_train(clips: list[Clip]) -> tuple[str, ...]:
    """The event classes, once it is clear that each can be both trained and validated."""
    labels = tuple(sorted({clip.label for clip in clips if clip.role == "event"}))
    if not labels:
        raise CorpusError("the corpus has no event clips")
    for split in ("train", "val"):
        present = [clip for clip in clips if clip.split == split]
        if not any(clip.role == "background" for clip in present):
            raise CorpusError(f"the corpus has no background recording for its {split} split")
        if absent := sorted(set(labels) - {clip.label for clip in present if clip.role == "event"}):
            raise CorpusError(
                f"the corpus has no {absent[0]} for its {split} split; a class needs two recordings or more"
            )
    return labels
