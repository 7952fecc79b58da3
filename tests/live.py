"""Running `Cameras` in a test, and HTTP cameras on loopback that behave as a test tells them."""

import ssl
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import psutil

from roadear.monitoring.cameras import Cameras


class Heard:
    """A sink that keeps all that it is told."""

    def __init__(self):
        self.calls = []

    def __getattr__(self, method):
        return lambda *arguments: self.calls.append((method, *arguments))

    def of(self, method, camera):
        """The argument of each such call, or a tuple where there are several."""
        calls = [call[1:] for call in list(self.calls) if call[0] == method and call[1].camera == camera]
        return [call if len(call) > 1 else call[0] for call in calls]

    def healths(self, camera):
        return [status.health for status in self.of("health_changed", camera)]


@contextmanager
def listening(settings):
    """Yields the sink, and a function from a camera's name to its status."""
    heard, stop = Heard(), threading.Event()
    cameras = Cameras(settings, heard)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(cameras.run, stop)

        def status(name):
            if running.done():
                running.result()
            return next(status for status in cameras.statuses() if status.camera == name)

        try:
            yield heard, status
        finally:
            stop.set()
            running.result()


def reader_processes(parent=None):
    found = []
    for child in psutil.Process(parent).children():
        with suppress(psutil.Error):
            found += [child] * ("roadear.monitoring.cameras.reader" in child.cmdline())
    return found


def pcm(samples):
    return np.rint(samples * 32768).astype("<i2").tobytes()


def wav_head(rate=16_000, channels=1):
    """For 16-bit audio without an end."""
    layout = struct.pack("<IHHIIHH", 16, 1, channels, rate, 2 * rate * channels, 2 * channels, 16)
    return b"RIFF\xff\xff\xff\xffWAVEfmt " + layout + b"data\xff\xff\xff\xff"


class HttpCameras:
    """`add(name, answer)` gives a URL. `answer(request)` gives a status, or the chunks of the body.

    A list of chunks is sent with its length.
    """

    def __init__(self, certificate=None):
        self.closing = threading.Event()
        self.requests = []
        self._answers = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.cameras = self
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self._url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    def add(self, name, answer):
        self._answers[f"/{name}"] = answer
        return f"{self._url}/{name}"

    def microphone(self, _request=None):
        """Fresh noise in about real time, after a head start that spares the reader its wait to open it."""
        random = np.random.default_rng()
        yield wav_head() + pcm(random.normal(0, 0.01, 64_000))
        while not self.closing.wait(0.1):
            yield pcm(random.normal(0, 0.01, 1600))

    def hang(self, _request=None):
        self.closing.wait()
        return []


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        cameras, path = self.server.cameras, self.path.partition("?")[0]
        cameras.requests.append(path)
        answer = cameras._answers[path](self)
        with suppress(OSError):
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            if isinstance(answer, list):
                self.send_header("Content-Length", str(sum(map(len, answer))))
            self.end_headers()
            for chunk in [] if isinstance(answer, int) else answer:
                self.wfile.write(chunk)

    def log_message(self, *_):
        pass
