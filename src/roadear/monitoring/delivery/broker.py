"""A connection to an MQTT broker, driven by the thread that uses it."""

import re
import secrets
import selectors
import socket
import ssl
import time
from collections.abc import Callable

from paho.mqtt.client import Client, MQTTMessage, error_string
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from roadear.errors import RoadearError
from roadear.monitoring.delivery.channel import Refused, Undelivered, network_fault, tls_context
from roadear.monitoring.delivery.topics import OFFLINE
from roadear.monitoring.settings import Mqtt

ANSWER_S = 5.0
KEEPALIVE_S = 10
IN_FLIGHT = 10
"""Of states. paho does not heed the limit that a broker announces, so this is a low one."""
QUOTA_EXCEEDED = 0x97
CONNACK = 0
"""Stands for the answer to a connection, among packet ids that start at 1."""
PROTOCOLS = {"5": MQTTProtocolVersion.MQTTv5, "3.1.1": MQTTProtocolVersion.MQTTv311}


class Broker:
    """Each connection has a new paho client, and each call awaits its answers, so only the outbox queues."""

    def __init__(self, settings: Mqtt, will_topic: str, on_message: Callable[[MQTTMessage], None]) -> None:
        _check(settings)
        self._settings = settings
        self._tls = _tls(settings)
        self._will_topic = will_topic
        self._on_message = on_message
        # Random, since a broker drops a client when another takes its id, and hosts are often clones.
        self._client_id = f"roadear{secrets.token_hex(8)}"
        self._client: Client | None = None
        self._answers: dict[int, ReasonCode] = {}

    @property
    def connected(self) -> bool:
        return self._client is not None

    def connect(self) -> None:
        settings = self._settings
        client = Client(
            CallbackAPIVersion.VERSION2,
            self._client_id,
            protocol=PROTOCOLS[settings.protocol],
            reconnect_on_failure=False,
        )
        client.on_connect = self._connected
        client.on_publish = self._published
        client.on_message = lambda _client, _data, message: self._on_message(message)
        client.will_set(self._will_topic, OFFLINE, qos=1, retain=True)
        client.connect_timeout = ANSWER_S
        client.max_inflight_messages = IN_FLIGHT
        if settings.username:
            password = settings.password.get_secret_value() if settings.password else None
            client.username_pw_set(settings.username, password)
        if self._tls:
            client.tls_set_context(self._tls)
        try:
            client.connect(settings.host, settings.port or (8883 if self._tls else 1883), KEEPALIVE_S)
        except OSError as error:
            raise Undelivered(network_fault(error)) from None
        self._client = client
        self._socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._await(CONNACK)

    def subscribe(self, topic: str) -> None:
        self._live().subscribe(topic)

    def retain(self, states: dict[str, str]) -> list[str]:
        """Publish each topic's state, and return the topics that the broker refused."""
        client = self._live()
        packets = {
            topic: client.publish(topic, text, qos=1, retain=True).mid for topic, text in states.items()
        }
        return [topic for topic, packet in packets.items() if self._await(packet).is_failure]

    def publish(self, topic: str, payload: bytes) -> None:
        """Return once the broker has taken the message."""
        answer = self._await(self._live().publish(topic, payload, qos=1).mid)
        if answer.is_failure:
            kind = Undelivered if answer.value == QUOTA_EXCEEDED else Refused
            raise kind(f"the broker refused a message: {answer}")

    def exchange(self, wait_s: float = 0.0) -> bool:
        """Write what is queued, read a packet, and ping when that is due. True if there may be more to do."""
        client, stream = self._live(), self._socket()
        with selectors.DefaultSelector() as selector:
            selector.register(stream, selectors.EVENT_READ | (selectors.EVENT_WRITE * client.want_write()))
            ready = bool((isinstance(stream, ssl.SSLSocket) and stream.pending()) or selector.select(wait_s))
        try:
            code = client.loop_read() or client.loop_write() or client.loop_misc()
        except Exception:
            # paho raises whatever its parser meets, and could not go on with this stream.
            raise self._lost("the answer is not valid MQTT; check port, tls and protocol") from None
        if (answer := self._answers.get(CONNACK)) is not None and answer.is_failure:
            raise self._lost(f"the broker refused the connection: {answer}")
        if code:
            raise self._lost(error_string(code).rstrip(".").lower())
        return ready

    def disconnect(self) -> None:
        """Leave in good order, so that the broker discards the last will."""
        self._live().disconnect()

    def drop(self) -> None:
        if self._client and (stream := self._client.socket()):
            stream.close()
        self._client = None
        self._answers.clear()

    def _connected(self, _client: Client, _data: None, _flags: object, answer: ReasonCode, _: object) -> None:
        self._answers[CONNACK] = answer

    def _published(self, _client: Client, _data: None, packet: int, answer: ReasonCode, _: object) -> None:
        self._answers[packet] = answer

    def _await(self, packet: int) -> ReasonCode:
        deadline = time.monotonic() + ANSWER_S
        while packet not in self._answers:
            if (left_s := deadline - time.monotonic()) <= 0:
                raise self._lost("no answer in time")
            self.exchange(left_s)
        return self._answers.pop(packet)

    def _live(self) -> Client:
        if self._client is None:
            raise Undelivered("the connection was lost")
        return self._client

    def _socket(self) -> socket.socket:
        stream = self._live().socket()
        if not isinstance(stream, socket.socket):
            raise self._lost("the connection was lost")
        return stream

    def _lost(self, fault: str) -> Undelivered:
        self.drop()
        return Undelivered(fault)


def _check(settings: Mqtt) -> None:
    name, address = r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", r"[0-9a-fA-F]*(:[0-9a-fA-F.]*){2,7}(%\w+)?"
    if not re.fullmatch(f"{name}|{address}", settings.host):
        raise RoadearError("host must be a name or an address alone, without a scheme, login or port")
    if settings.password and not settings.username:
        raise RoadearError("password needs a username")
    if settings.key_file and not settings.cert_file:
        raise RoadearError("key_file needs a cert_file")
    if (settings.ca_file or settings.cert_file) and not settings.tls:
        raise RoadearError("ca_file and cert_file need tls = true")


def _tls(settings: Mqtt) -> ssl.SSLContext | None:
    if not settings.tls:
        return None
    context = tls_context(settings.ca_file)
    if settings.cert_file:
        try:
            # Without a password, OpenSSL would wait at the terminal for an encrypted key's.
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
        except OSError as error:
            unusable = isinstance(error, ssl.SSLError)
            cause = "not a certificate and its unencrypted key in PEM format" if unusable else error.strerror
            files = " and ".join(str(path) for path in (settings.cert_file, settings.key_file) if path)
            raise RoadearError(f"{files}: {cause}") from None
    return context
