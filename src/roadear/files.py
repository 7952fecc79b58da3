"""Which files are recordings, and writing files so that a crash never leaves half of one."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MEDIA_SUFFIXES = frozenset(
    """.3gp .aac .ac3 .aif .aifc .aiff .amr .ape .asf .au .avi .caf .dav .eac3 .flac .flv .ifv .m2ts .m4a .m4v
    .mka .mkv .mov .mp2 .mp3 .mp4 .mpeg .mpg .mts .mxf .nut .oga .ogg .ogv .opus .ps .rf64 .sph .ts .vob .w64
    .wav .wave .webm .wma .wmv .wv""".split()  # noqa: SIM905
)


@contextmanager
def atomic_path(path: Path, mode: int | None = None) -> Iterator[Path]:
    """Yield a scratch path to write to. It replaces `path` if the block ends without an error.

    It is created with `mode`, since a later chmod would not stop a user who had opened it meanwhile.
    The default is the mode of the file that it replaces.
    """
    if path.exists() and not path.is_file():  # A pipe or a device, such as /dev/stdout, cannot be replaced.
        yield path
        return
    target = path.resolve()
    scratch = target.with_name(f".{os.urandom(6).hex()}.partial{target.suffix}")
    try:
        if mode is None:
            mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o666
        scratch.touch(mode, exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)
