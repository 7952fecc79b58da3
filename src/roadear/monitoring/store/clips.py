"""Evidence clips: one WAV file an event, in a folder for each day."""

import time
from contextlib import suppress
from pathlib import Path

from roadear.audio.timebase import Samples
from roadear.audio.wav import write_wav
from roadear.monitoring.records import Timestamp, iso
from roadear.monitoring.store.database import Database

_BATCH = 200


class ClipFolder:
    """A file is written before its row and removed after it, so a kill leaves only files for `sweep`."""

    def __init__(self, folder: Path, database: Database) -> None:
        self._folder = folder
        self._database = database

    def path(self, id: str, start: Timestamp) -> Path:
        return self._folder / iso(start)[:10] / f"{id}.wav"

    def add(self, id: str, samples: Samples, start: Timestamp) -> None:
        path = self.path(id, start)
        for folder in (self._folder, path.parent):
            folder.mkdir(0o700, exist_ok=True)
        write_wav(path, samples)
        path.chmod(0o600)
        try:
            with self._database.writing() as db:
                db.execute("INSERT OR REPLACE INTO clips VALUES (?, ?, ?)", (id, start, path.stat().st_size))
        except BaseException:
            path.unlink()
            raise

    def expire(self, keep_s: float, budget_bytes: float) -> None:
        """Remove the oldest clips that nobody has reviewed. Reviewed ones do not use up the budget."""
        unreviewed = "FROM clips INDEXED BY clips_by_time WHERE id NOT IN (SELECT id FROM reviews)"
        with self._database.reading() as db:
            (excess,) = db.execute(f"SELECT total(bytes) - ? {unreviewed}", (budget_bytes,)).fetchone()
        earliest = time.time() - keep_s
        while True:
            expired = []
            with self._database.writing() as db:
                oldest = db.execute(f"SELECT id, start, bytes {unreviewed} ORDER BY start LIMIT {_BATCH}")
                for id, start, size in oldest.fetchall():
                    if start < earliest or excess > 0:
                        excess -= size
                        db.execute("DELETE FROM clips WHERE id = ?", (id,))
                        expired.append(self.path(id, start))
            for path in expired:
                path.unlink(missing_ok=True)
                with suppress(OSError):  # It goes with its last clip.
                    path.parent.rmdir()
            if len(expired) < _BATCH:
                return

    def sweep(self) -> None:
        """Remove what a kill left behind. Nothing may be adding clips meanwhile."""
        for day in self._folder.glob("????-??-??"):
            with self._database.reading() as db:
                for path in day.glob("*.wav"):
                    # A clip of an event that the store has never heard of may be all that is left of a
                    # store that was lost, so it stays.
                    listed, known = db.execute(
                        "SELECT :id IN (SELECT id FROM clips), :id IN (SELECT id FROM events)",
                        {"id": path.stem},
                    ).fetchone()
                    if path.stem.endswith(".partial") or (known and not listed):
                        path.unlink()
