"""A camera's settings, checked and turned into a source. No message here quotes what may hold a password."""

import os
import re
import ssl
from pathlib import Path
from typing import Literal
from urllib.parse import quote, urlsplit

from roadear.audio import Recording
from roadear.audio.container import OPTIONS
from roadear.errors import RoadearError
from roadear.monitoring.cameras.sources import PCM_BYTES, Source
from roadear.monitoring.settings import Camera

_LONGEST_RTSP_LOGIN = 127
"""FFmpeg cuts a longer one short without a word."""

_NETWORK = {
    "analyzeduration": "500000",
    "codec_whitelist": OPTIONS["codec_whitelist"],
    "fflags": "-genpts",  # It holds packets back to fill in timestamps, which are not used.
}
# Whatever a camera or its playlist names, FFmpeg opens no file and speaks no other protocol.
_RTSP = _NETWORK | {"protocol_whitelist": "tcp,tls,udp,rtp", "max_delay": "100000"}
_HTTP = _NETWORK | {
    "protocol_whitelist": "http,https,tcp,tls,crypto",
    "format_whitelist": OPTIONS["format_whitelist"] + ",hls,mpjpeg,s16be",
    "live_start_index": "-1",
    "max_probe_packets": "1",
    "max_size": "1024",  # The least that a WAV packet can be.
    "ignore_length": "1",  # An endless WAV declares any length.
}


def source_of(camera: Camera) -> Source:
    text = camera.source.get_secret_value()
    scheme = re.match(r"([a-z][a-z0-9+.-]*)://", text.lower())
    kind: Literal["rtsp", "http", "file", "pcm"]
    options: dict[str, str]
    if text == "-":
        _check_pcm(camera)
        kind, options = "pcm", {}
    elif not scheme:
        _check_file(text)
        kind, options = "file", {}
    elif scheme[1] in ("rtsp", "rtsps"):
        kind, options = "rtsp", _RTSP | {"rtsp_transport": camera.transport}
        if camera.audio_only:
            options["allowed_media_types"] = "audio"
    elif scheme[1] in ("http", "https"):
        kind, options = "http", _HTTP
    else:
        raise RoadearError(f"{scheme[1]}:// is not supported; use rtsp, rtsps, http, https, a file or -")
    if scheme and scheme[1] in ("rtsps", "https"):
        options = options | _tls_options(camera)
    address = _with_login(text, camera) if scheme else text
    return Source(
        kind, address, options, camera.stall_s, camera.pcm_format, camera.pcm_rate, camera.pcm_channels
    )


def _tls_options(camera: Camera) -> dict[str, str]:
    """PyAV's own build of FFmpeg does not know where this system keeps its certificates."""
    if camera.ca_file:
        try:
            ssl.create_default_context(cafile=camera.ca_file)
        except OSError:
            raise RoadearError(f"ca_file {camera.ca_file}: cannot be read as PEM certificates") from None
    trusted = camera.ca_file or ssl.get_default_verify_paths().cafile
    return {"tls_verify": str(int(camera.verify_tls))} | ({"ca_file": str(trusted)} if trusted else {})


def _with_login(url: str, camera: Camera) -> str:
    """The separate settings, encoded once, go where the URL has a place for them, or before the host."""
    scheme, _, rest = url.partition("://")
    authority = re.split("[/?#]", rest)[0]
    login, _, host = authority.rpartition("@")
    path = rest[len(authority) :]
    _check_address(host, url)
    settings = {
        "username": camera.username,
        "password": camera.password and camera.password.get_secret_value(),
    }
    encoded = {name: quote(value, "", errors="surrogateescape") for name, value in settings.items() if value}
    for name in re.findall("{(username|password)}", rest):
        if name not in encoded:
            raise RoadearError(f"its URL has a place for the {name}, but none is set")
        login, path = (part.replace(f"{{{name}}}", encoded[name]) for part in (login, path))
    if encoded and "{password}" not in rest:
        username, _, password = login.partition(":")
        login = f"{encoded.get('username', username)}:{encoded.get('password', password)}"
    if scheme.lower().startswith("rtsp") and len(login.encode(errors="replace")) > _LONGEST_RTSP_LOGIN:
        raise RoadearError(
            f"its username and password are over {_LONGEST_RTSP_LOGIN} characters once encoded"
        )
    return f"{scheme.lower()}://{login}{'@' if login else ''}{host}{path}"


def _check_address(host: str, url: str) -> None:
    try:
        parts = urlsplit(f"//{host}")
        valid = parts.hostname and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        valid = False
    if not valid:
        raise RoadearError(
            "its URL has no valid host and port, or holds a space; "
            "give a password with special characters as a separate setting"
        )


def _check_file(text: str) -> None:
    if not os.path.isfile(text):  # noqa: PTH113 (Path.is_file raises on a name that is too long.)
        name = "its source" if re.search("[:@?=]", text) else text  # It may be a mistyped URL.
        raise RoadearError(f"{name} is neither a file nor a URL such as rtsp://host/stream")
    Recording(Path(text)).close()


def _check_pcm(camera: Camera) -> None:
    if camera.pcm_format not in PCM_BYTES:
        raise RoadearError(f"pcm_format must be one of {', '.join(PCM_BYTES)}")
    if os.isatty(0):
        raise RoadearError("standard input is a terminal; pipe raw PCM in, as from arecord -t raw")
