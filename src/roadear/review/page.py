"""The report: one HTML file that holds its data, sounds, styles and scripts, and may load nothing else."""

import hashlib
import json
from base64 import b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from importlib.resources import files
from typing import TextIO

from roadear.annotations.cells import printable
from roadear.annotations.writers import clock_time
from roadear.audio import to_seconds
from roadear.detection.jobs import Report
from roadear.events import Event
from roadear.review import clock
from roadear.review.sounds import Sounds

_STYLES = ["web/theme.css", "review/static/report.css"]
_SCRIPTS = [f"web/{name}.js" for name in ("labels", "spectrogram", "player")]
_SCRIPTS += [
    f"review/static/{name}.js" for name in ("parts", "times", "search", "summary", "rows", "detail", "main")
]


@dataclass(slots=True)
class Finding:
    """An event, and what became of its audio."""

    number: int
    """Counts the events of the whole job, from 0."""
    event: Event
    excerpt: range
    clip: str | None = None
    """The name of its file in the folder of clips."""
    fault: str | None = None


class Page:
    """Writes each recording as it comes. The sounds follow last, when it is known which of them fit."""

    def __init__(self, stream: TextIO, sounds: Sounds, settings: str) -> None:
        self.sounds = sounds
        self._stream = stream
        self._separator = ""
        self._script, style = _joined(_SCRIPTS), _joined(_STYLES)
        policy = (
            f"default-src 'none'; script-src {_hash(self._script)}; style-src {_hash(style)}; img-src data:; "
            "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        )
        about = {
            "made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
            "version": version("roadear"),
            "settings": printable(settings),
            "audio_mb": sounds.limit_mb,
        }
        stream.write(
            '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
            f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
            '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
            f'<title>roadear report</title>\n<link rel="icon" href="data:,">\n<style>{style}</style>\n'
            f"{_joined(['review/static/report.html'])}"
            f'<script type="application/json" id="about-data">{_json(about)}</script>\n'
            '<script type="application/json" id="recordings-data">['
        )

    def add(self, report: Report, findings: Sequence[Finding]) -> None:
        warnings = [printable(warning) for warning in report.warnings]
        record = {
            "name": printable(report.name),
            "start": report.started and clock_time(report.started, 0),
            "duration": round(report.duration_s, 3),
            "error": report.error and printable(report.error.removeprefix(f"{report.name}: ")),
            "warnings": [warning for warning in warnings if not warning.startswith(clock.WARNING)],
            "notes": [warning for warning in warnings if warning.startswith(clock.WARNING)],
            "events": [_event_record(finding, report.started) for finding in findings],
        }
        self._stream.write(
            f"{self._separator}\n{_json({key: value for key, value in record.items() if value})}"
        )
        self._separator = ","

    def finish(self) -> None:
        self._stream.write("]</script>\n")
        for number, sound in self.sounds:
            self._stream.write(
                f'<script type="text/plain" id="sound-{number}">{b64encode(sound).decode()}</script>\n'
            )
        self._stream.write(f'<script type="module">{self._script}</script>\n</html>\n')


def _event_record(finding: Finding, started: datetime | None) -> dict[str, object]:
    event = finding.event
    record = {
        "number": finding.number,
        "label": printable(event.label),
        "onset": round(event.onset, 3),
        "offset": round(event.offset, 3),
        "confidence": round(event.confidence, 5),
        "time": started and clock_time(started, event.onset),
        "excerpt": [round(to_seconds(at), 3) for at in (finding.excerpt.start, finding.excerpt.stop)],
        "clip": finding.clip,
        "fault": finding.fault and printable(finding.fault),
    }
    return {key: value for key, value in record.items() if value is not None}


def _json(value: object) -> str:
    """With no <, nothing in it can end its script element."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def _joined(names: Iterable[str]) -> str:
    return "\n".join(files("roadear").joinpath(name).read_text("utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
