// The live connection. A console that has lost it must never look like a quiet night.

import { get } from "./api.js";

const SILENCE_MS = 6000;
const RETRY_MS = 2000;

/** `handlers` has one for each kind of message, and `lost`, which gets the error where there is one. */
export function follow(handlers) {
  let source, watchdog;

  function expectMessage() {
    clearTimeout(watchdog);
    watchdog = setTimeout(startOver, SILENCE_MS);
  }

  function startOver(error) {
    handlers.lost(error);
    source?.close();
    clearTimeout(watchdog);
    watchdog = setTimeout(connect, RETRY_MS);
  }

  async function connect() {
    try {
      await get("site"); // EventSource does not say why it was refused.
    } catch (error) {
      return startOver(error);
    }
    source = new EventSource("api/stream");
    for (const kind of ["event", "status", "resync"]) {
      source.addEventListener(kind, (message) => {
        expectMessage();
        handlers[kind](JSON.parse(message.data));
      });
    }
    // Unless it has given up, the browser reconnects by itself, and is then sent what it missed.
    source.onerror = () => (source.readyState === EventSource.CLOSED ? startOver() : handlers.lost());
    expectMessage();
  }

  connect();
}
