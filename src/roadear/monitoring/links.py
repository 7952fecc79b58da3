"""Links that open a camera's video at the time of an event."""

import re
from datetime import UTC, datetime
from urllib.parse import quote

from roadear.monitoring.records import Timestamp

BEFORE_S, AFTER_S = 5, 15
_SHIFTS_S = {"time": 0, "start": -BEFORE_S, "end": AFTER_S}
_FIELD = re.compile(r"\{([^{}:]*)(?::([^{}]+))?\}")
_ADDRESS = re.compile(r"(?i)(https?|rtsps?)://[^\s/?#\\]+(?:[/?#][^\s\x00-\x1f]*)?")
_LOGIN = re.compile(r"(?i)^\w+://[^/?#]*@|[?&;/_](password|passwd|pass|pwd)=")


def render_link(template: str, camera: str, onset: Timestamp) -> str:
    def filled(field: re.Match[str]) -> str:
        name, layout = field[1].lower(), field[2]
        if name in _SHIFTS_S:
            moment = datetime.fromtimestamp(onset + _SHIFTS_S[name], UTC)
            return quote(moment.strftime(layout or "%Y-%m-%dT%H:%M:%SZ"), safe=":")
        values = {"camera": quote(camera, safe="")}
        for prefix, shift_s in (("", 0), ("start_", -BEFORE_S), ("end_", AFTER_S)):
            values[f"{prefix}epoch"] = str(int(onset + shift_s))
            values[f"{prefix}epoch_ms"] = str(int((onset + shift_s) * 1000))
        if name not in values or layout:
            raise ValueError(f"its fields in braces are {', '.join([*_SHIFTS_S, *values])}")
        return values[name]

    return _FIELD.sub(filled, template)


def checked_link(template: str) -> str:
    link = render_link(template, "camera", 0)
    if "{" in link or "}" in link:
        raise ValueError("has a brace without its partner")
    if link and not _ADDRESS.fullmatch(link):
        raise ValueError("must be an http, https, rtsp or rtsps address without spaces")
    if _LOGIN.search(link):
        raise ValueError("must not hold a login, since it is stored and sent with every alarm")
    return template
