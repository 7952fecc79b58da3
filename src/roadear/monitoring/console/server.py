"""The console on a thread of the process that runs `watch`."""

import asyncio
import socket
import threading
from contextlib import ExitStack

import uvicorn

from roadear.monitoring.console.access import Access, Guard
from roadear.monitoring.console.app import create_app
from roadear.monitoring.console.live import Live
from roadear.monitoring.settings import Console
from roadear.monitoring.site import Site

MOST_CONNECTIONS = 256
_GRACE_S = 0.5


class _Server(uvicorn.Server):
    """uvicorn would wait for a client that has stopped reading, or cancel its request with a traceback."""

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(_GRACE_S, self._cut_off)
        await super().shutdown(sockets)

    def _cut_off(self) -> None:
        for connection in list(self.server_state.connections):
            connection.transport.abort()


class ConsoleServer:
    def __init__(self, settings: Console, site: Site) -> None:
        """Binds at once. Unsafe settings are a `RoadearError`, and a port that is taken an `OSError`."""
        access = Access(settings)
        ipv6 = ":" in settings.host
        family = socket.AF_INET6 if ipv6 else socket.AF_INET
        self._socket = socket.create_server((settings.host, settings.port), family=family)
        # Connections inherit it. asyncio sets it only on sockets of its own making.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # Or clients that vanish before they ask anything would, over months, use up the connections.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        port = self._socket.getsockname()[1]
        self.url = f"http://[{settings.host}]:{port}" if ipv6 else f"http://{settings.host}:{port}"
        self._site = site
        self._live = Live(site)
        self._server = _Server(
            uvicorn.Config(
                Guard(create_app(site, self._live, access), access),
                lifespan="off",
                ws="none",
                log_config=None,
                log_level="error",
                access_log=False,
                server_header=False,
                proxy_headers=False,
                limit_concurrency=MOST_CONNECTIONS,
            )
        )
        self._thread = threading.Thread(
            target=self._server.run, args=([self._socket],), name="console", daemon=True
        )
        self._undo = ExitStack()
        self._undo.enter_context(self._socket)

    def start(self) -> None:
        self._thread.start()
        self._undo.callback(self._halt)
        self._undo.callback(self._site.subscribe(self._live.publish))

    def stop(self) -> None:
        self._undo.close()

    def _halt(self) -> None:
        self._live.close()
        self._server.should_exit = True
        self._thread.join(5)  # A request may be stuck on a failing disk.
