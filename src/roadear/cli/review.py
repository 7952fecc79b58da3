"""The options of `roadear detect` that give a report, clips and clock times."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roadear.cli.outputs import checked_output, opened_output
from roadear.errors import RoadearError

if TYPE_CHECKING:
    from roadear.detection.jobs import Plan, Report

AUDIO_MB = 100
_PANEL = "Review"

ReportOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE.html",
        dir_okay=False,
        rich_help_panel=_PANEL,
        help="Also write a page to see and hear the events in.",
    ),
]
ReportAudioOption = Annotated[
    int,
    typer.Option(
        metavar="MB",
        min=0,
        max=1000,
        rich_help_panel=_PANEL,
        help="The most sound in the page. Beyond it, the least confident events have none.",
    ),
]
ClipsOption = Annotated[
    Path | None,
    typer.Option(
        metavar="DIR", file_okay=False, rich_help_panel=_PANEL, help="Save each event here as a WAV file."
    ),
]
ClockOption = Annotated[
    bool, typer.Option("--clock", rich_help_panel=_PANEL, help="Add a column of clock times to TSV and CSV.")
]
TimePatternOption = Annotated[
    str | None,
    typer.Option(
        metavar="PATTERN",
        rich_help_panel=_PANEL,
        help="Read start times from paths, as with '%Y%m%d_%H%M%S'. Implies --clock.",
    ),
]
TimezoneOption = Annotated[
    str | None,
    typer.Option(
        metavar="ZONE", rich_help_panel=_PANEL, help="The cameras' time zone, such as Europe/Oslo or +05:30."
    ),
]


@dataclass(frozen=True, slots=True)
class Review:
    report: Path | None
    audio_mb: int
    clips: Path | None

    def without_clips(self, found: list[Path]) -> list[Path]:
        """The clips of an earlier run may be in a folder that is searched."""
        if self.clips is None:
            return found
        from roadear.review.clips import ClipFolder

        folder = ClipFolder(self.clips)
        if recordings := [path for path in found if not folder.holds(path)]:
            return recordings
        raise RoadearError(f"{self.clips}: there are only clips to search; name the recordings")

    def check(self, named: Sequence[Path], inputs: Iterable[Path | None], output: Path | None) -> None:
        """Refuse at once what would fail, or do harm, at the end of a long job."""
        for path in named if self.report or self.clips else ():
            if path == Path("-") or (os.path.exists(path) and not (path.is_file() or path.is_dir())):  # noqa: PTH110
                raise RoadearError(
                    f"{path}: a pipe cannot be read again for --report or --clips; save it to a file"
                )
        if self.report is None:
            return
        if self.report.suffix.lower() not in (".html", ".htm"):
            raise RoadearError(f"{self.report}: a report's name must end in .html")
        if not checked_output(self.report, inputs) or (output and output.resolve() == self.report.resolve()):
            raise RoadearError(f"{self.report}: the list of events goes there too; name another file")

    @contextmanager
    def gathering(self, reports: Iterable["Report"], plan: "Plan") -> Iterator[Iterable["Report"]]:
        """Yield the reports. The page is put in place if the block ends without an error."""
        if not (self.report or self.clips):
            yield reports
            return
        from roadear.detection.jobs.scanning import TIMEOUT_S
        from roadear.review.clips import ClipFolder
        from roadear.review.cutting import Cutter
        from roadear.review.evidence import Evidence
        from roadear.review.page import Page
        from roadear.review.sounds import Sounds

        clips = page = None
        with ExitStack() as cleanup:
            if self.clips:
                self.clips.mkdir(parents=True, exist_ok=True)
                clips = ClipFolder(self.clips)
            if self.report:
                model = plan.model.name if plan.model else "the shipped model"
                settings = f"{model} at {plan.sensitivity} sensitivity"
                sounds = Sounds(cleanup.enter_context(tempfile.TemporaryFile()), self.audio_mb)
                page = Page(cleanup.enter_context(opened_output(self.report)), sounds, settings)
            timeout_s = int(TIMEOUT_S if plan.timeout_s is None else plan.timeout_s)
            cutter = cleanup.enter_context(closing(Cutter(timeout_s)))
            yield Evidence(cutter, page, clips).gathered(reports)
            if page:
                page.finish()
