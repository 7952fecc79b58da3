"""What a sender needs of a way to send, and how an attempt fails."""

import json
import os
import ssl
from pathlib import Path
from typing import Protocol

from roadear.errors import RoadearError
from roadear.monitoring.records import Message


class Undelivered(Exception):
    """The destination takes nothing now. The text is shown to operators, so it never holds a secret."""

    def __init__(self, fault: str, retry_after_s: float = 0.0) -> None:
        super().__init__(fault)
        self.retry_after_s = retry_after_s


class Refused(Undelivered):
    """The destination answered, and may object to this message alone. After `attempts`, others go first."""

    def __init__(self, fault: str, attempts: int = 1) -> None:
        super().__init__(fault)
        self.attempts = attempts


class Channel(Protocol):
    """One thread makes every call, and every call has a deadline."""

    def tend(self) -> None:
        """Do what is due between messages, such as connecting. Raises Undelivered."""

    def send(self, message: Message) -> None:
        """Return once the destination has acknowledged the message. Raises Undelivered."""

    def close(self) -> None: ...


def payload(message: Message) -> bytes:
    return json.dumps(message.body()).encode()


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Verifies the server and its name, against the file or else the system's authorities."""
    try:
        return ssl.create_default_context(cafile=ca_file)
    except ssl.SSLError:
        raise RoadearError(f"ca_file {ca_file}: holds no certificate in PEM format") from None
    except OSError as error:
        raise RoadearError(f"ca_file {ca_file}: {error.strerror}") from None


def network_fault(error: BaseException) -> str:
    """The root of a failed connection. Libraries' own texts are left out, as they may quote a URL."""
    while cause := error.__cause__ or error.__context__:
        if isinstance(error, ssl.SSLError | TimeoutError):
            break
        error = cause.exceptions[0] if isinstance(cause, ExceptionGroup) else cause
    match error:
        case ssl.SSLCertVerificationError():
            return f"its certificate is not trusted: {error.verify_message}"
        case ssl.SSLError():
            return f"TLS failed: {(error.reason or 'connection closed').lower().replace('_', ' ')}"
        case TimeoutError():
            return "no answer in time"
        case OSError(errno=int(number)):
            # A failed name look-up has a negative number, which only its own text explains.
            return f"cannot be reached: {os.strerror(number) if number > 0 else error.strerror}"
    return "closed the connection without a valid answer"
