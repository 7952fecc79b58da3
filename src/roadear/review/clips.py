"""A folder with one WAV file for each event."""

import hashlib
import os
import re
import unicodedata
from pathlib import Path

import numpy as np

from roadear.audio import Samples, write_wav
from roadear.detection.jobs import Report
from roadear.events import Event

_NAME = re.compile(r".*_[0-9a-f]{12}_\d+h\d\dm\d\d\.\d{3}s_\d+ms_.*\.wav")
_MOST_BYTES_A_PART = 60  # Three parts and the rest stay within the 255 that file systems allow.


class ClipFolder:
    """A clip's name says which audio it holds, so one that exists is never cut again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()

    def holds(self, path: Path) -> bool:
        """Whether `path` is a clip that an earlier run put here."""
        return bool(_NAME.fullmatch(path.name)) and path.parent.resolve() == self._folder

    def lacks(self, name: str) -> bool:
        path = self._folder / name
        return path.is_symlink() or not path.is_file()

    def add(self, name: str, samples: Samples) -> None:
        path = self._folder / name
        path.unlink(missing_ok=True)  # Writing through a link would leave the folder.
        write_wav(path, samples / max(float(np.abs(samples).max()), 1))


def clip_name(report: Report, event: Event) -> str:
    """Such as gate_0412_3fa1c09b77de_0h12m09.472s_1408ms_car_crash.wav, for gate/0412.mp4."""
    path = Path(os.path.abspath(report.name))  # noqa: PTH100
    # With the stamp, since recorders reuse names.
    digest = hashlib.sha256(os.fsencode(f"{path} {report.stamp}")).hexdigest()[:12]
    minutes, milliseconds = divmod(round(event.onset * 1000), 60_000)
    when = f"{minutes // 60}h{minutes % 60:02}m{milliseconds / 1000:06.3f}s_{round(event.duration * 1000)}ms"
    return f"{_plain(path.parent.name)}_{_plain(path.stem)}_{digest}_{when}_{_plain(event.label)}.wav"


def _plain(text: str) -> str:
    """Letters and digits of any script: nothing that a shell, a spreadsheet or a file system acts on."""
    kept = "".join(c if c == "_" or unicodedata.category(c)[0] in "LMN" else " " for c in text)
    return "-".join(kept.split()).encode()[:_MOST_BYTES_A_PART].decode(errors="ignore")
