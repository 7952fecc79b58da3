"""`roadear dataset`: the method's labelled mixtures, from a corpus or from a site's recordings."""

from pathlib import Path
from typing import Annotated, Any

import typer

from roadear.annotations.cells import printable
from roadear.cli.messages import say
from roadear.cli.progress import ProgressBar
from roadear.errors import RoadearError


def dataset(
    output: Annotated[Path, typer.Option("--output", "-o", file_okay=False, help="A new or empty folder.")],
    corpus: Annotated[
        Path | None, typer.Argument(help="A manifest, or a folder with events/LABEL/ and backgrounds/.")
    ] = None,
    backgrounds: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Camera recordings, or a folder of them. May be repeated."),
    ] = None,
    events: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH", help="A folder with a folder of clips for each class, or annotated recordings."
        ),
    ] = None,
    annotations: Annotated[
        Path | None, typer.Option(help="The events' times: a table, Audacity labels, or a folder of these.")
    ] = None,
    train: Annotated[int | None, typer.Option(show_default="21256", help="Training clips.")] = None,
    val: Annotated[int | None, typer.Option(show_default="4459", help="Validation clips.")] = None,
    test: Annotated[int | None, typer.Option(show_default="9001", help="Test clips.")] = None,
    distance: Annotated[
        int | None, typer.Option(show_default="1000", help="Pairs of near and far test clips.")
    ] = None,
    shares: Annotated[
        tuple[float, float, float] | None,
        typer.Option(
            metavar="STRONG WEAK UNLABELLED",
            show_default="0.2 0.4 0.4",
            help="How training clips are labelled.",
        ),
    ] = None,
    event_free: Annotated[
        float | None, typer.Option(show_default="0.1", help="The share of clips without an event.")
    ] = None,
    snr: Annotated[
        list[float] | None,
        typer.Option(metavar="DB", show_default="0 and 5", help="Over the whole clip. May be repeated."),
    ] = None,
    seed: Annotated[int | None, typer.Option(show_default="0", help="Fixes every random choice.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=61, show_default="by core count", help="Processes to use.")
    ] = None,
) -> None:
    """Mix events into traffic, as labelled clips of 10 s. Repeat the command to resume."""
    from roadear.synthesis.corpus import read_corpus
    from roadear.synthesis.dataset import DatasetSettings, build_dataset
    from roadear.synthesis.dataset.site import read_site

    chosen: dict[str, Any] = {"train": train, "val": val, "test": test, "distance": distance, "seed": seed}
    chosen |= {"event_free_share": event_free, "snrs_db": snr or None}
    chosen |= zip(("strong_share", "weak_share", "unlabelled_share"), shares or (), strict=False)
    settings = DatasetSettings(**{name: value for name, value in chosen.items() if value is not None})

    if corpus and not (backgrounds or events or annotations):
        clips = read_corpus(corpus)
    elif backgrounds and events and not corpus:
        for folder in backgrounds + events:  # A second run would take the new clips for recordings.
            if output.resolve().is_relative_to(folder.resolve()):
                raise RoadearError(
                    f"{output}: is inside {folder}, which is an input; name a folder elsewhere"
                )
        clips = read_site(backgrounds, events, annotations)
    else:
        raise RoadearError("give either a corpus, or both --backgrounds and --events")

    with ProgressBar(settings.total) as bar:
        description = build_dataset(
            clips,
            output,
            settings,
            jobs,
            lambda done: bar.update(done, "mixing" if done else "decoding"),
        )
    _print_pieces(description.pieces)
    for note in description.notes:
        say(f"note: {note}")
    say(f"{output} holds {settings.total:,} clips, mixed from the events and backgrounds counted above")


def _print_pieces(pieces: dict[str, dict[str, int]]) -> None:
    width = max(map(len, pieces))
    print(f"{'':<{width}}  {'train':>7}  {'val':>7}  {'test':>7}")
    for name, counts in pieces.items():
        print(f"{printable(name):<{width}}  {counts['train']:>7}  {counts['val']:>7}  {counts['test']:>7}")
