"""Gathering a job's recordings and their events' audio, for a page and for a folder of clips."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from roadear.detection.jobs import Report
from roadear.errors import AudioError
from roadear.events import Event
from roadear.review.clips import ClipFolder, clip_name
from roadear.review.cutting import Cutter, excerpt_of
from roadear.review.page import Finding, Page


class Evidence:
    """It needs only reports and the files that they name, so a resumed job gives as much as a fresh one."""

    def __init__(self, cutter: Cutter, page: Page | None, clips: ClipFolder | None) -> None:
        self._cutter = cutter
        self._page = page
        self._clips = clips
        self._count = 0

    def gathered(self, reports: Iterable[Report]) -> Iterator[Report]:
        """Pass the reports on. A recording whose audio cannot be cut gains an error."""
        events: list[Event] = []
        for report in reports:
            events += report.events
            if report.done:
                if fault := self._add(report, events):
                    report = replace(
                        report,
                        error=f"{report.error}; {fault}" if report.error else f"{report.name}: {fault}",
                    )
                events = []
            yield report

    def _add(self, report: Report, events: Sequence[Event]) -> str | None:
        findings = [
            Finding(
                number,
                event,
                excerpt_of(event, report.duration_s),
                clip_name(report, event) if self._clips else None,
            )
            for number, event in enumerate(sorted(events, key=lambda event: event.onset), self._count)
        ]
        self._count += len(findings)
        fault = self._cut(
            report, [each for each in findings if self._lacks_clip(each) or self._lacks_sound(each)]
        )
        if self._page:
            self._page.add(report, findings)
        return fault

    def _cut(self, report: Report, findings: Sequence[Finding]) -> str | None:
        done = 0
        try:
            for samples in self._cutter.cut(report, [finding.excerpt for finding in findings]):
                finding, done = findings[done], done + 1
                if self._clips and finding.clip and self._clips.lacks(finding.clip):
                    self._clips.add(finding.clip, samples)
                if self._page:
                    self._page.sounds.add(finding.number, finding.event.confidence, samples)
        except AudioError as error:
            for finding in findings[done:]:
                finding.fault = f"Its sound could not be cut from the recording: {error}."
                if self._lacks_clip(finding):
                    finding.clip = None
            return f"the sound of {len(findings) - done} of its events could not be cut: {error}"
        return None

    def _lacks_clip(self, finding: Finding) -> bool:
        return bool(self._clips and finding.clip and self._clips.lacks(finding.clip))

    def _lacks_sound(self, finding: Finding) -> bool:
        return bool(self._page and self._page.sounds.wants(finding.event.confidence))
