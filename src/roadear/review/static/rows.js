// How an event and a recording are drawn.

const TRACK_SLOTS = 400;
const STATE_NAMES = { failed: "Failed", warned: "Warning" };

const eventTitle = (event) => `${labelName(event.label)} ${percent(event.confidence)}%`;

function eventRow(event) {
  const { number, label, confidence, onset, time, recording, sound } = event;
  const row = el(
    "li",
    { id: `event-${number}`, className: "event", role: "option" },
    span("", el("b", {}, labelName(label)), span("dim", `${percent(confidence)}%`), !sound && span("tag", "No sound")),
    span("", time ? wallText(time.wall) : positionText(onset, 1)),
    el("span", { className: "name dim", title: recording.name }, el("bdi", { dir: "ltr" }, recording.name)),
    span("dim", time ? time.zone : "into the file"),
  );
  row.dataset.event = number;
  return coloured(row, label);
}

/** With a timeline of those of its events that are in the set `listed`. */
function recordingRow(tag, recording, listed, selected) {
  const { name, state, start, duration, error, warnings, notes, events } = recording;
  const shown = events.filter((event) => listed.has(event));
  const count = (shown.length < events.length ? `${counted(shown.length)} of ` : "") + plural(events.length, "event");
  const when = [start && `${wallText(start.wall)} ${start.zone}`, duration && positionText(duration)];
  return el(
    tag,
    { className: `recording ${state}` },
    el(
      "p",
      { className: "recording-head" },
      el("bdi", { dir: "ltr" }, name),
      state in STATE_NAMES && span("tag", STATE_NAMES[state]),
      (events.length || state === "quiet") && span(`tag ${events.length ? "eventful" : ""}`, count),
      span("dim", when.filter(Boolean).join(" · ")),
    ),
    ...[error, ...warnings].map((text) => text && el("p", { className: "fault" }, text)),
    ...notes.map((text) => el("p", { className: "dim" }, text)),
    ...(duration ? timeline(recording, shown, selected) : []),
  );
}

function timeline(recording, shown, selected) {
  const share = (seconds) => `${(100 * seconds) / recording.duration}%`;
  // Of events too close to tell apart, the most confident is drawn.
  const slots = new Map();
  for (const event of [...shown].sort((a, b) => (a === selected) - (b === selected) || byConfidence(b, a))) {
    slots.set(Math.floor((TRACK_SLOTS * event.onset) / recording.duration), event);
  }
  const marks = [...slots.values()].map((event) => {
    const title = `${eventTitle(event)} at ${positionText(event.onset, 1)}`;
    const mark = el("button", { title, tabIndex: -1, ariaCurrent: event === selected });
    Object.assign(mark.style, { left: share(event.onset), width: share(event.offset - event.onset) });
    mark.dataset.event = event.number;
    return coloured(mark, event.label);
  });
  const ticks = ticksOf(recording).map(({ seconds, text }) => {
    const tick = span("", text);
    tick.style.left = share(seconds);
    return tick;
  });
  return [el("div", { className: "track" }, ...marks), el("div", { className: "ticks", ariaHidden: true }, ...ticks)];
}
