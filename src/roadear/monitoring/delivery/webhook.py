"""Signed HTTP requests, as the Standard Webhooks specification has them."""

import asyncio
import base64
import hmac
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from importlib.metadata import version

import httpx

from roadear.errors import RoadearError
from roadear.monitoring.delivery.channel import Refused, Undelivered, network_fault, payload, tls_context
from roadear.monitoring.records import Message
from roadear.monitoring.settings import Webhook

CONNECT_S = 5.0
ANSWER_S = 15.0
BODY_S = 0.25
BODY_BYTES = 65_536
LONGEST_RETRY_AFTER_S = 300.0
SHORTEST_KEY = 16
REFUSALS = {400: 1, 409: 1, 413: 1, 415: 1, 422: 1, 500: 6}
"""Statuses that may be about one message, and the attempts that it gets. A 500 is more often an outage."""


class WebhookChannel:
    """Uses httpx's bare transport, as its client logs URLs, and asyncio for a deadline on a whole request."""

    def __init__(self, settings: Webhook) -> None:
        self._url = _url(settings.url.get_secret_value())
        self._key = _key(settings.secret.get_secret_value())
        if settings.ca_file and self._url.scheme != "https":
            raise RoadearError("ca_file needs a url that starts with https://")
        self._headers = {"content-type": "application/json", "user-agent": f"roadear/{version('roadear')}"}
        if self._url.userinfo:
            login = f"{self._url.username}:{self._url.password}"
            self._headers["authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        self._transport = httpx.AsyncHTTPTransport(verify=tls_context(settings.ca_file))
        self._runner = asyncio.Runner()

    def tend(self) -> None:
        """A connection is made when there is something to send."""

    def send(self, message: Message) -> None:
        try:
            response = self._runner.run(self._post(message))
        except (httpx.TransportError, OSError) as error:
            raise Undelivered(network_fault(error)) from None
        if response.is_success:
            return
        status = response.status_code
        fault = f"answered {status} {httpx.codes.get_reason_phrase(status)}".strip()
        if 300 <= status < 400:
            fault += ", and redirects are not followed"
        wait_s = retry_after_s(response.headers.get("retry-after", ""), time.time())
        if status in REFUSALS and not wait_s:
            raise Refused(fault, REFUSALS[status])
        raise Undelivered(fault, wait_s)

    def close(self) -> None:
        with self._runner:
            self._runner.run(self._transport.aclose())

    async def _post(self, message: Message) -> httpx.Response:
        body, now = payload(message), int(time.time())
        signature = hmac.digest(self._key, f"{message.id}.{now}.".encode() + body, "sha256")
        headers = self._headers | {
            "webhook-id": message.id,
            "webhook-timestamp": str(now),
            "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
        }
        request = httpx.Request(
            "POST", self._url, headers=headers, content=body, extensions={"timeout": {"connect": CONNECT_S}}
        )
        async with asyncio.timeout(ANSWER_S):
            response = await self._transport.handle_async_request(request)
        # The status is the answer. A short body is read only so that the connection can be used again.
        with suppress(httpx.TransportError, OSError):
            async with asyncio.timeout(BODY_S):
                async for _ in response.aiter_raw():
                    if response.num_bytes_downloaded > BODY_BYTES:
                        break
        await response.aclose()
        return response


def retry_after_s(header: str, now: float) -> float:
    """The wait that a Retry-After header asks for, in seconds or as a date. Zero if it is neither."""
    wait_s = 0.0
    with suppress(ValueError, OverflowError, IndexError):
        if header.isdecimal():
            wait_s = float(header)
        elif date := parsedate_tz(header):
            wait_s = mktime_tz(date) - now
    return min(max(wait_s, 0.0), LONGEST_RETRY_AFTER_S)


def _url(text: str) -> httpx.URL:
    with suppress(httpx.InvalidURL, ValueError):
        url = httpx.URL(text)
        named = url.host and b"%" not in url.raw_host and url.raw_host.decode().encode("idna")
        if url.scheme in ("http", "https") and named and (url.port is None or 0 < url.port < 65_536):
            return url
    raise RoadearError("url must start with http:// or https:// and have a valid host and port")


def _key(secret: str) -> bytes:
    encoded = secret.removeprefix("whsec_").rstrip("=")
    with suppress(ValueError):
        key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        if len(key) >= SHORTEST_KEY:
            return key
    raise RoadearError(
        f"secret must be whsec_ and {SHORTEST_KEY} or more bytes in base64; "
        "make one with: echo whsec_$(openssl rand -base64 32)"
    )
