"""Where alarms go in tests: Mosquitto, a subscriber and a webhook receiver, all on loopback."""

import base64
import getpass
import json
import os
import secrets
import signal
import socket
import ssl
import subprocess
import threading
from collections import namedtuple
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from standardwebhooks import Webhook

import programs

HOST = "127.0.0.1"
SECRET = "whsec_" + base64.b64encode(b"a key that is only for the tests").decode()

Published = namedtuple("Published", "topic payload retain")
Request = namedtuple("Request", "path headers body")


class Certificates:
    """An authority, with a certificate for a server on loopback and one for a client."""

    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.ca, self.server, self.client = (folder / f"{name}.pem" for name in ("ca", "server", "client"))
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.ca)
        authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(self.server)
        authority.issue_cert("client.test").private_key_and_cert_chain_pem.write_to_path(self.client)


class Mosquitto:
    """`with Mosquitto(folder) as broker:` listens on `broker.port`, with the TLS, login and `acl` asked for.

    Subscribers use a second, open listener. `kill` loses all that came after the last `subscribe`.
    """

    def __init__(self, folder, certificates=None, client_certificate=False, login=None, acl=None):
        self._program = programs.find("mosquitto")
        self._folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        self.port, self.open_port = programs.free_port(), programs.free_port()
        self._subscribers = []
        self._process = None
        # Started by root, Mosquitto would become a user who cannot read these files.
        lines = [f"user {getpass.getuser()}", "per_listener_settings true", "set_tcp_nodelay true"]
        lines += ["persistence true", f"persistence_location {folder}/", "autosave_interval 0"]
        lines += ["queue_qos0_messages true", "max_queued_messages 0"]
        lines += [f"listener {self.open_port} {HOST}", "allow_anonymous true"]
        lines += [f"listener {self.port} {HOST}", f"allow_anonymous {'false' if login else 'true'}"]
        if certificates:
            lines += [f"cafile {certificates.ca}", f"certfile {certificates.server}"]
            lines += [
                f"keyfile {certificates.server}",
                f"require_certificate {str(client_certificate).lower()}",
            ]
        if login:
            command = [programs.find("mosquitto_passwd"), "-c", "-b", folder / "passwords", *login]
            subprocess.run(command, check=True, capture_output=True)
            lines.append(f"password_file {folder / 'passwords'}")
        if acl:
            (folder / "acl").write_text(acl)
            lines.append(f"acl_file {folder / 'acl'}")
        (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        for subscriber in self._subscribers:
            subscriber.close()
        self._subscribers.clear()
        self.kill()

    def start(self):
        with (self._folder / "mosquitto.log").open("a") as log:
            self._process = subprocess.Popen(
                [self._program, "-c", self._folder / "mosquitto.conf"], stderr=log
            )
        programs.wait_for(self._listening)

    def kill(self):
        if self._process and self._process.poll() is None:
            # What is queued for a subscriber that has yet to come back would die with the broker.
            programs.wait_for(lambda: all(subscriber.served.is_set() for subscriber in self._subscribers))
            self._process.kill()
            self._process.wait()
            for subscriber in self._subscribers:
                subscriber.served.clear()

    @contextmanager
    def frozen(self):
        """Connections stay open and nothing answers, as when a cable is pulled."""
        self._process.send_signal(signal.SIGSTOP)
        os.waitpid(self._process.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def subscribe(self, topic="#"):
        """Its session is saved, so that a restarted broker queues for it from the first moment."""
        subscriber = Subscriber(self.open_port, topic)
        self._subscribers.append(subscriber)
        saved = self._folder / "mosquitto.db"
        saved.unlink(missing_ok=True)
        self._process.send_signal(signal.SIGUSR1)
        programs.wait_for(saved.exists)
        return subscriber

    def _listening(self):
        assert self._process.poll() is None, (self._folder / "mosquitto.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


class Subscriber:
    """Collects what is published in `received`. At QoS 0, the broker writes to it before it acknowledges."""

    def __init__(self, port, topic):
        self.received = []
        self.served = threading.Event()
        self.client = Client(CallbackAPIVersion.VERSION2, secrets.token_hex(8), clean_session=False)
        self.client.on_subscribe = lambda *_: self.served.set()
        # The broker answers this after it has written all that it had queued.
        self.client.on_unsubscribe = self.client.on_subscribe
        self.client.on_connect = lambda client, _data, flags, *_: (
            client.unsubscribe("nothing") if flags.session_present else client.subscribe(topic)
        )
        self.client.on_message = lambda _client, _data, message: self.received.append(
            Published(message.topic, message.payload.decode(), message.retain)
        )
        self.client.reconnect_delay_set(0.1, 0.1)
        self.client.connect(HOST, port)
        self.client.loop_start()
        programs.wait_for(self.served.is_set)

    def payloads(self, topic):
        return [message.payload for message in list(self.received) if message.topic == topic]

    def events(self):
        """The body of each message on any event topic, with repeats."""
        return [json.loads(item.payload) for item in list(self.received) if item.topic.endswith("/event")]

    def close(self):
        self.client.disconnect()
        self.client.loop_stop()


class Receiver:
    """`with Receiver() as receiver:` takes webhooks at `receiver.url`, signed with SECRET.

    `answer(request)` gives a status, a status and headers, or an iterator of the raw bytes to write.
    """

    def __init__(self, answer=lambda request: 204, certificates=None, port=0):
        self.answer = answer
        self.requests = []
        self.accepted = []
        self._server = ThreadingHTTPServer((HOST, port), _Handler)
        self._server.receiver = self
        if certificates:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificates.server)
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if certificates else 'http'}://{HOST}:{self._server.server_port}/alarms"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def events(self):
        """The body of each request that got a 2xx, with repeats. Raises if one is not properly signed."""
        return [Webhook(SECRET).verify(request.body, request.headers) for request in list(self.accepted)]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        receiver = self.server.receiver
        length = int(self.headers["content-length"])
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Request(self.path, headers, self.rfile.read(length))
        if len(request.body) < length:
            return
        receiver.requests.append(request)
        with suppress(OSError):
            self._write(request, receiver.answer(request))

    def _write(self, request, answer):
        if isinstance(answer, Iterator):
            self.close_connection = True
            for chunk in answer:
                self.wfile.write(chunk)
            return
        status, headers = answer if isinstance(answer, tuple) else (answer, {})
        if 200 <= status < 300:
            self.server.receiver.accepted.append(request)
        self.send_response(status)
        for name, value in {"content-length": "0", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass
