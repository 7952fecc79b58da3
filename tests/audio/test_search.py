import os

import pytest

from roadear.audio import Recording, find_recordings
from roadear.errors import AudioError


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return [folder / name for name in names]


def test_folders_are_searched_in_order_for_visible_media(tmp_path):
    expected = touch(tmp_path, "[a]/deep/1.MP4", "[a]/z.dav", "b.Wav", "c.mp4/d.ts")
    touch(tmp_path, "notes.txt", "._b.wav", ".trash/e.wav")
    os.mkfifo(tmp_path / "pipe.wav")
    assert find_recordings([tmp_path]) == expected


def test_named_files_are_kept_as_they_are(tmp_path):
    paths = [*touch(tmp_path, "z.bin", ".hidden.wav"), tmp_path / "missing.wav"]
    assert find_recordings(paths) == paths


def test_links_are_followed_but_each_file_comes_once(tmp_path):
    inside, _ = touch(tmp_path, "top/a.wav", "elsewhere/b.wav")
    top = inside.parent
    for name, target in {
        "loop": ".",
        "more": "../elsewhere",
        "same.wav": "a.wav",
        "self.wav": "self.wav",
    }.items():
        (top / name).symlink_to(target)
    assert find_recordings([top, inside, top]) == [inside, top / "more/b.wav", top / "self.wav"]


def test_a_folder_without_recordings_fails_alone(tmp_path):
    _, other = touch(tmp_path, "bare/notes.txt", "other.wav")
    assert find_recordings([tmp_path / "bare", other]) == [tmp_path / "bare", other]
    with pytest.raises(AudioError, match="bare: no recordings in this folder"):
        Recording(tmp_path / "bare")


def test_a_folder_that_cannot_be_listed_fails_alone(tmp_path, monkeypatch):
    _, other = touch(tmp_path, "locked/a.wav", "other.wav")
    scandir = os.scandir

    def refusing(path):  # Permission bits do not bind root.
        if path == tmp_path / "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert find_recordings([tmp_path]) == [tmp_path / "locked", other]
    with pytest.raises(AudioError, match="locked: Permission denied"):
        Recording(tmp_path / "locked")
