"""The MQTT topics of one node."""

import hashlib
import re

from roadear.errors import RoadearError

ONLINE = "online"
OFFLINE = "offline"
LONGEST_PREFIX = 200


def safe_id(name: str) -> str:
    """A plain name as it is. Any other gets a hash after `--`, which no plain name has, so none clash."""
    if re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", name) and "--" not in name:
        return name
    readable = "-".join(re.findall(r"[a-zA-Z0-9_]+", name))[:40]
    return f"{readable or 'id'}--{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:12]}"


def checked_prefix(setting: str, prefix: str) -> str:
    if not (
        re.fullmatch(r"(?!\$)[^/+#]+(/[^/+#]+)*", prefix)
        and prefix.isprintable()
        and len(prefix) <= LONGEST_PREFIX
    ):
        raise RoadearError(
            f"{setting} {prefix[:LONGEST_PREFIX]!r}: must be names joined by /, "
            f"without +, # or a leading $, in at most {LONGEST_PREFIX} characters"
        )
    return prefix


class Topics:
    def __init__(self, prefix: str, node: str) -> None:
        self._node = f"{checked_prefix('topic', prefix)}/{safe_id(node)}"
        self.status = f"{self._node}/status"

    def camera(self, name: str) -> str:
        return f"{self._node}/{safe_id(name)}"

    def event(self, camera: str) -> str:
        return f"{self.camera(camera)}/event"

    def health(self, camera: str) -> str:
        return f"{self.camera(camera)}/health"
