"""The thread that empties one destination's outbox."""

import logging
import math
import random
import threading
import time

from roadear.monitoring.delivery.channel import Channel, Refused, Undelivered
from roadear.monitoring.delivery.refused import RefusedMessages
from roadear.monitoring.records import DestinationStatus, Message, Outbox

log = logging.getLogger(__name__)

TEND_EVERY_S = 0.5
"""A message ends this wait at once."""
FIRST_PAUSE_S = 0.1
LONGEST_PAUSE_S = 5.0
OFFER_REFUSED_EVERY_S = 10.0
LOG_EVERY_S = 300.0


class Sender:
    def __init__(self, name: str, channel: Channel, outbox: Outbox, refused: RefusedMessages) -> None:
        self._name = name
        self._channel = channel
        self._outbox = outbox
        self._refused = refused
        self._thread = threading.Thread(target=self._run, name=f"deliver {name}", daemon=True)
        self._draining = threading.Event()
        self._deadline = math.inf
        self._abandoned = False
        self._fault = ""
        self._refusal = "refused before the last start"
        self._refusals = 0
        """Since the destination last took a message. A run of refused messages is only waited for once."""
        self._offer_at = 0.0
        self._turn = 0
        self._logged_at: dict[str, float] = {}
        self._owes_recovery = False

    def start(self) -> None:
        self._thread.start()

    def drain(self, deadline: float) -> None:
        """End when nothing is waiting, when an attempt fails, or at this time on the monotonic clock."""
        self._deadline = deadline
        self._draining.set()

    def join(self, deadline: float) -> None:
        if self._thread.is_alive():
            self._thread.join(max(0.0, deadline - time.monotonic()))
        self._abandoned = True

    def status(self) -> DestinationStatus:
        fault, kept = self._fault, len(self._refused)
        if kept and not fault:
            fault = f"{self._refusal}; {kept} kept in {self._refused.folder}"
        return DestinationStatus(self._name, self._outbox.backlog(self._name) + kept, fault)

    def _run(self) -> None:
        pause_s = FIRST_PAUSE_S
        while self._has_time():
            # Read before the outbox is, so that a message added just before the stop is not left behind.
            last = self._draining.is_set()
            retry_after_s = 0.0
            try:
                busy = self._round(0 if last else TEND_EVERY_S)
            except Undelivered as error:
                self._failed(str(error))
                retry_after_s = error.retry_after_s
            except Exception as error:
                self._failed(f"internal error ({type(error).__name__})", trace=True)
            else:
                self._succeeded()
                pause_s = FIRST_PAUSE_S
                if last and not busy:
                    break
                continue
            interrupted = self._draining.wait(max(retry_after_s, pause_s * random.uniform(0.5, 1)))
            if last or (interrupted and retry_after_s):
                break
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)
        self._channel.close()

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline

    def _round(self, wait_s: float) -> bool:
        """Send the oldest few messages. False if there were none."""
        self._channel.tend()
        self._offer_refused()
        messages = self._outbox.pending(self._name, wait_s) if self._has_time() else []
        for message in messages:
            if not self._has_time():
                break
            self._deliver(message)
        return bool(messages)

    def _deliver(self, message: Message) -> None:
        # A destination that refused everything and is now repaired gets the older messages first.
        if self._refusals:
            self._offer_from(0)
        try:
            self._channel.send(message)
            self._refusals = 0
        except Refused as refusal:
            self._refusals += 1
            if self._refusals < refusal.attempts:
                raise
            self._refused.keep(message)
            self._was_refused(refusal)
        if not self._abandoned:
            self._outbox.delivered(self._name, message)

    def _offer_refused(self) -> None:
        """The oldest, and each of the others in turn: one that is never taken must not bury an alarm."""
        if time.monotonic() < self._offer_at:
            return
        self._offer_from(0)
        if (others := len(self._refused) - 1) > 0:
            self._turn = self._turn % others + 1
            self._offer_from(self._turn)
        self._offer_at = time.monotonic() + OFFER_REFUSED_EVERY_S

    def _offer_from(self, place: int) -> None:
        """Offer the kept messages in order, until one is refused again."""
        while self._has_time() and (message := self._refused.read(place)):
            try:
                self._channel.send(message)
            except Refused as refusal:
                self._was_refused(refusal)
                return
            self._refusals = 0
            self._refused.remove(place)

    def _was_refused(self, refusal: Refused) -> None:
        self._refusal = str(refusal)
        self._warn(f"{refusal}; the message is kept in {self._refused.folder}, and later ones go first")

    def _failed(self, fault: str, trace: bool = False) -> None:
        self._fault = fault
        self._owes_recovery |= self._warn(f"{fault}; messages wait and will be sent again", trace)

    def _succeeded(self) -> None:
        self._fault = ""
        if self._owes_recovery and not len(self._refused):
            self._owes_recovery = False
            log.info("%s: delivering again", self._name)

    def _warn(self, text: str, trace: bool = False) -> bool:
        """Log the text unless it was logged lately. Faults have few texts, so their record stays small."""
        now = time.monotonic()
        if now < self._logged_at.get(text, -math.inf) + LOG_EVERY_S:
            return False
        self._logged_at[text] = now
        log.warning("%s: %s", self._name, text, exc_info=trace)
        return True
