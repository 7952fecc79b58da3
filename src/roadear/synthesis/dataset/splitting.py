"""Which events and backgrounds each split may use. It is settled before anything is mixed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from numpy.random import Generator

from roadear.errors import CorpusError
from roadear.synthesis.dataset.apportioning import SHARES, apportion
from roadear.synthesis.dataset.layout import CLIP_SAMPLES
from roadear.synthesis.dataset.pieces import Piece
from roadear.synthesis.dataset.sources import SourceFile

BANDS = ("low", "medium", "high")

_ANY_BAND = "any"
_LEAST_SHARES = {"train": 0.45, "val": 0.1, "test": 0.1}
"""A division that gives a split less than this is too far from 6:2:2."""
_STRETCHES = 30
_LONGEST_STRETCH = 30
"""In backgrounds, so five minutes."""


@dataclass(frozen=True, slots=True)
class Share:
    """One piece's place in the dataset."""

    piece: Piece
    stratum: str
    """An event's class, or a background's energy band."""
    source: str
    split: str


def split_pieces(
    levels: Mapping[Piece, float], files: list[SourceFile], random: Generator, notes: list[str]
) -> list[Share]:
    source = {file.name: file.source for file in files}
    given = {file.name: file.split for file in files if file.split}
    classes = {piece: piece.label for piece in levels if piece.label}
    events = _deal(classes, lambda piece: source[piece.file], given, random)
    # A recording that gave events gives its backgrounds to the same split.
    decided = {share.source: share.split for share in events}
    given = {name: decided[source[name]] for name in source if source[name] in decided} | given

    ranked = sorted((piece for piece in levels if not piece.label), key=levels.__getitem__)
    if not ranked:
        raise CorpusError("the backgrounds are all silent, shorter than a second, or taken up by events")
    bands = {piece: BANDS[rank * len(BANDS) // len(ranked)] for rank, piece in enumerate(ranked)}
    backgrounds = _deal(bands, lambda piece: source[piece.file], given, random)
    if not _is_balanced(backgrounds) and any(piece.file not in given for piece in bands):
        backgrounds = _deal_finer(bands, files, given, random, notes)
    return events + backgrounds


def _deal_finer(
    bands: Mapping[Piece, str],
    files: list[SourceFile],
    given: Mapping[str, str],
    random: Generator,
    notes: list[str],
) -> list[Share]:
    """For a site with few recordings: by file, and failing that by stretches of a file."""
    first_copy = {file.digest: file.name for file in reversed(files)}
    original = {file.name: file.source if file.name in given else first_copy[file.digest] for file in files}
    shares = _deal(bands, lambda piece: original[piece.file], given, random)
    if _is_balanced(shares):
        notes.append("too few groups of backgrounds to split 6:2:2, so each file counts as a source")
        return shares
    # The background after each stretch is left out, so that no passing vehicle is heard in two splits.
    period = min(max(len(bands) // _STRETCHES, 1), _LONGEST_STRETCH) + 1
    kept = {p: band for p, band in bands.items() if p.file in given or (p.start // CLIP_SAMPLES + 1) % period}

    def stretch(piece: Piece) -> str:
        number = piece.start // CLIP_SAMPLES // period
        return original[piece.file] + ("" if piece.file in given else f"#{number}")

    notes.append(
        "too few background recordings to split 6:2:2, so stretches of them count as sources; "
        "test scores will flatter a model, which has heard the same hours in training"
    )
    return _deal(kept, stretch, given, random)


def _deal(
    strata: Mapping[Piece, str],
    source_of: Callable[[Piece], str],
    given: Mapping[str, str],
    random: Generator,
) -> list[Share]:
    sources: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for piece, stratum in strata.items():
        sources[source_of(piece)].update([stratum] if piece.label else [stratum, _ANY_BAND])
    fixed = {source_of(piece): given[piece.file] for piece in strata if piece.file in given}
    splits = apportion(sources, fixed, {piece.label or _ANY_BAND for piece in strata}, random)
    return [
        Share(piece, stratum, source_of(piece), given.get(piece.file) or splits[source_of(piece)])
        for piece, stratum in strata.items()
    ]


def _is_balanced(shares: list[Share]) -> bool:
    sizes = Counter(share.split for share in shares)
    return all(sizes[split] >= _LEAST_SHARES[split] * len(shares) for split in SHARES)


def tally(shares: list[Share]) -> dict[str, dict[str, int]]:
    """The number of pieces by class or band, and then by split."""
    counts = Counter((s.piece.label or f"background, {s.stratum}", s.split) for s in shares)
    rows = [*sorted({s.piece.label for s in shares} - {""}), *(f"background, {band}" for band in BANDS)]
    return {row: {split: counts[row, split] for split in SHARES} for row in rows}
