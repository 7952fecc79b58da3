"""The settings file of `watch`: its shorthands, its secrets, and its paths."""

import os
import re
from pathlib import Path
from typing import Any, get_args

from pydantic import SecretStr

from roadear.annotations.cells import quoted
from roadear.errors import RoadearError
from roadear.monitoring.settings import Camera, Clips, Console, Mqtt, Schedule, WatchSettings, Webhook
from roadear.settings_files import Location, S, Section, load_toml, validated

MAX_SECRET_BYTES = 4096

_TABLES: dict[str, type[Section]] = {"mqtt": Mqtt, "console": Console, "clips": Clips}
_LISTS: dict[str, type[Section]] = {"camera": Camera, "webhook": Webhook, "mute": Schedule}
_NO_FILE = re.compile(r"-$|.*://|.*@.*[:/]")


def read_settings(path: Path) -> WatchSettings:
    file = _File(path)
    site = file.top_level()
    defaults = file.table(site.pop("defaults", {}), Camera, "defaults")
    if defaults.keys() & {"name", "source"}:
        raise file.error("defaults", "name and source belong to each camera")
    file.section({"name": "-", "source": "-"} | defaults, Camera, "defaults")
    for key, kind in _TABLES.items():
        if key in site:
            site[key] = file.section(file.table(site[key], kind, key), kind, key)
    for key, kind in _LISTS.items():
        if key in site and f"{key}s" in site:
            raise file.error(key, f"write [[{key}]] or [[{key}s]] throughout")
        entries = site.pop(key, site.get(f"{key}s", []))
        site[f"{key}s"] = []
        for number, entry in enumerate(entries if isinstance(entries, list) else [entries], 1):
            name = file.keys(entry, f"{key} {number}").get("name")
            place = f"{key} {quoted(name) if isinstance(name, str) and name else number}"
            table = (defaults if kind is Camera else {}) | file.table(entry, kind, place)
            site[f"{key}s"].append(file.section(table, kind, place))
    return file.section(site, WatchSettings, "")


def read_data_dir(path: Path) -> Path:
    """For commands that only need the store, and may have no access to the secrets."""
    file = _File(path)
    return file.section({"data_dir": file.top_level()["data_dir"]}, WatchSettings, "").data_dir


class _File:
    def __init__(self, path: Path) -> None:
        self._path = path

    def error(self, place: str, cause: str) -> RoadearError:
        return RoadearError(f"{self._path}: {f'{place}: ' if place else ''}{cause}")

    def top_level(self) -> dict[str, Any]:
        site = self.keys(load_toml(self._path), "")
        if site.pop("version", 1) not in (1, "1"):
            raise self.error("version", "this roadear reads settings of version 1")
        site.setdefault("data_dir", str(WatchSettings().data_dir))
        return self.table(site, WatchSettings, "")

    def keys(self, table: object, place: str) -> dict[str, Any]:
        if not isinstance(table, dict):
            raise self.error(place, "must be a table of settings")
        plain = {}
        for key, value in table.items():
            key = re.sub(r"[\s-]+", "_", key.strip().lower())
            if key in plain:
                raise self.error(place, f"{key}: is set twice, in two spellings")
            plain[key] = value
        return plain

    def table(self, written: object, kind: type[Section], place: str) -> dict[str, Any]:
        """With plain keys, secrets fetched, and paths that hold in any working directory."""
        table = self.keys(written, place)
        for key, field in kind.model_fields.items():
            types = (field.annotation, *get_args(field.annotation))
            if SecretStr in types:
                self._fetch_secret(table, key, place)
            value = table.get(key)
            if isinstance(value, str) and (Path in types or (key == "source" and not _NO_FILE.match(value))):
                table[key] = str(self._local(value, place, key))
        return table

    def section(self, table: dict[str, Any], kind: type[S], place: str) -> S:
        def named(location: Location) -> str:
            return ": ".join(filter(None, [str(self._path), place, *map(str, location[:1])]))

        return validated(table, kind, named)

    def _local(self, text: str, place: str, key: str) -> Path:
        if not text or "\0" in text:
            raise self.error(place, f"{key}: must not be empty, or hold a null character")
        return self._path.absolute().parent / os.path.expanduser(text)  # noqa: PTH111 (Path's may raise)

    def _fetch_secret(self, table: dict[str, Any], key: str, place: str) -> None:
        """The name of the variable or file is not repeated in an error: it may be the secret, misplaced."""
        given = [name for name in (key, f"{key}_env", f"{key}_file") if name in table]
        if len(given) > 1:
            raise self.error(place, f"set only one of {' and '.join(given)}")
        if given in ([], [key]):
            return
        (name,) = given
        where = table.pop(name)
        if not isinstance(where, str):
            raise self.error(place, f"{name}: must be text in quotes")
        if name.endswith("_env"):
            secret = os.environ.get(where, "")
            if not secret:
                raise self.error(place, f"{name}: that environment variable is not set, or is empty")
        else:
            try:
                with self._local(where, place, name).open("rb") as file:
                    data = file.read(MAX_SECRET_BYTES + 1)
                secret = data.decode("utf-8-sig").rstrip("\r\n")
            except OSError as error:
                raise self.error(place, f"{name}: {error.strerror}") from None
            except UnicodeDecodeError:
                raise self.error(place, f"{name}: the file is not UTF-8 text") from None
            if not secret or "\n" in secret or len(data) > MAX_SECRET_BYTES:
                raise self.error(
                    place, f"{name}: the file must be one line, of up to {MAX_SECRET_BYTES} bytes"
                )
        table[key] = secret
