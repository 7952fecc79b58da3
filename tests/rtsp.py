"""Cameras on loopback: MediaMTX as the RTSP server, and ffmpeg playing files into it.

with rtsp.Server(tmp_path) as server:
    url = server.publish("north", rtsp.recording(tmp_path / "north.nut", samples, "g711"))
    server.kill()
    server.start()  # At the same address, with every file played again from its start.
"""

import base64
import hashlib
import json
import socket
import subprocess

import media
import programs

LOGIN = ("operator", "p@ss#w%41rd/[x] +&?")
"""For paths that start with `loc`, such as `locked`. MediaMTX refuses any password with a colon."""
DIGEST_LOGIN = ("operator", "p@ss#[x]+&$;=")
"""In its place on a server with `digest`, where MediaMTX allows fewer characters."""

_AUDIO = {
    "aac": {"codec": "aac"},
    "g711": {"codec": "pcm_mulaw", "rate": 8000, "packet_samples": 160},
}
_OTHER_LISTENERS = ("api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt")


def recording(path, samples, audio="aac"):
    """Write H.264 with "aac" or "g711" into a .nut file. With `samples` of None it has no audio track."""
    return media.write(path, samples, video="libx264", **_AUDIO[audio])


class Server:
    def __init__(self, folder, udp=False, digest=False):
        self._mediamtx, self._ffmpeg = programs.find("mediamtx"), programs.find("ffmpeg")
        self.port = programs.free_port()
        self._settings = folder / f"mediamtx-{self.port}.yml"
        self._log = folder / f"mediamtx-{self.port}.log"
        self._settings.write_text(json.dumps(_settings(self.port, udp, digest)))
        self._server = None
        self._files = {}
        self._publishers = {}

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()

    def url(self, name):
        return f"rtsp://127.0.0.1:{self.port}/{name}"

    def start(self):
        """Returns when the server answers, and all that was published before can be read again."""
        with self._log.open("w") as log:
            self._server = subprocess.Popen(
                [self._mediamtx, self._settings], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        programs.wait_for(self._answers)
        self.publish_all(self._files)

    def kill(self):
        """As in a power cut."""
        for process in filter(None, [self._server, *self._publishers.values()]):
            process.kill()
            process.wait()

    def publish(self, name, file):
        """Play `file` in real time, over and over. Returns its URL once that can be read."""
        self.publish_all({name: file})
        return self.url(name)

    def publish_all(self, files):
        self._files |= files
        seen = {name: self._publications(name) for name in files}
        for name, file in files.items():
            command = [self._ffmpeg, "-v", "fatal", "-re", "-stream_loop", "-1", "-i", file, "-c", "copy"]
            # Without these two, audio would leave in bursts.
            command += ["-muxdelay", "0", "-max_interleave_delta", "1"]
            command += ["-f", "rtsp", "-rtsp_transport", "tcp", self.url(name)]
            self._publishers[name] = subprocess.Popen(command, stdin=subprocess.DEVNULL)
        programs.wait_for(lambda: all(self._publications(name) > count for name, count in seen.items()))

    def unpublish(self, name):
        """One camera goes away. The server drops its readers."""
        del self._files[name]
        publisher = self._publishers.pop(name)
        publisher.kill()
        publisher.wait()

    def _publications(self, name):
        return self._log.read_text().count(f"is publishing to path '{name}'")

    def _answers(self):
        assert self._server.poll() is None, self._log.read_text()
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", self.port)) == 0


def _settings(port, udp, digest):
    hashed = base64.b64encode(hashlib.sha256(LOGIN[1].encode()).digest()).decode()
    password = DIGEST_LOGIN[1] if digest else f"sha256:{hashed}"
    anyone = [{"action": "publish"}, {"action": "read", "path": "~^[^l]|^l[^o]|^lo[^c]"}]
    rtp_port = _free_udp_pair() if udp else 0
    return dict.fromkeys(_OTHER_LISTENERS, False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp", "udp"] if udp else ["tcp"],
        "rtpAddress": f"127.0.0.1:{rtp_port}",
        "rtcpAddress": f"127.0.0.1:{rtp_port + 1}",
        "rtspAuthMethods": ["digest" if digest else "basic"],
        "authInternalUsers": [
            {"user": "any", "permissions": anyone},
            {"user": LOGIN[0], "pass": password, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }


def _free_udp_pair():
    """RTP takes an even port, and RTCP the next."""
    while True:
        port = programs.free_port() & ~1
        with socket.socket(type=socket.SOCK_DGRAM) as rtp, socket.socket(type=socket.SOCK_DGRAM) as rtcp:
            try:
                rtp.bind(("127.0.0.1", port))
                rtcp.bind(("127.0.0.1", port + 1))
            except OSError:
                continue
        return port
