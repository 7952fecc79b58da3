"""A reader process: a thread for each source, and a main thread that waits for the parent to go.

PyAV's logging stays off here. It prints URLs, and its callback has deadlocked under many threads.
"""

import gc
import json
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

from roadear.audio.faults import Unreadable
from roadear.errors import AudioError
from roadear.monitoring.cameras.local import play_file, read_pcm
from roadear.monitoring.cameras.network import NetworkReader
from roadear.monitoring.cameras.sources import Source
from roadear.monitoring.cameras.wire import Dismissed, Kind, Sender


def main() -> None:
    # A service manager signals every process, and the parent would take the end of this one for a fault.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    gc.freeze()  # The collection after each connection then has little to look at.
    with socket.socket(fileno=int(sys.argv[1])).makefile("rb") as orders:
        block_s, sources = json.loads(orders.readline())
        for descriptor, fields in sources:
            link = socket.socket(fileno=descriptor)
            threading.Thread(target=_serve, args=(Source(**fields), block_s, link), daemon=True).start()
        orders.read()
    os._exit(0)


def _serve(source: Source, block_s: float, link: socket.socket) -> None:
    with link, suppress(Dismissed):
        sender = Sender(link)
        while True:
            try:
                _read(source, block_s, sender)
                cause = ""
            except Dismissed:
                return
            except (AudioError, Unreadable) as error:
                cause = str(error)
            except Exception as error:  # Its text or traceback could hold the URL.
                cause = f"reading failed with {type(error).__name__}"
            if source.finite:
                sender.say(Kind.ended, cause)
                return
            sender.say(Kind.failed, cause, source.stall_s)
            time.sleep(source.stall_s)


def _read(source: Source, block_s: float, sender: Sender) -> None:
    if source.kind == "file":
        play_file(source, block_s, sender)
    elif source.kind == "pcm":
        read_pcm(source, sender)
    else:
        NetworkReader(source, block_s, sender).run()


if __name__ == "__main__":
    main()
