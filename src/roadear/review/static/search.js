// The report's data, and filtering and sorting it.

const STATES = ["failed", "warned", "eventful", "quiet"];
const searchable = (text) => text.normalize().toLowerCase();

const about = JSON.parse($("about-data").textContent);
const recordings = JSON.parse($("recordings-data").textContent).map((stored) => {
  const recording = { duration: 0, warnings: [], notes: [], events: [], ...stored, start: parseTime(stored.start) };
  const { name, error, warnings, events } = recording;
  for (const event of events) {
    Object.assign(event, { recording, time: parseTime(event.time), sound: $(`sound-${event.number}`) });
  }
  const state = error ? "failed" : warnings.length ? "warned" : events.length ? "eventful" : "quiet";
  return Object.assign(recording, { state, key: searchable(name) });
});
const events = recordings.flatMap((recording) => recording.events);
const faultsFirst = STATES.flatMap((state) => recordings.filter((recording) => recording.state === state));

const byConfidence = (a, b) => b.confidence - a.confidence;
const byTime = (sign) => (a, b) => (a.time && b.time ? sign * (a.time.instant - b.time.instant) : !a.time - !b.time);
const ORDERS = {
  confidence: byConfidence,
  earliest: byTime(1),
  latest: byTime(-1),
  file: (a, b) => a.number - b.number,
  label: (a, b) => a.label.localeCompare(b.label) || byConfidence(a, b),
};

/** What the filters ask for. The time range is in clock readings, and includes its last minute. */
function readQuery() {
  const wall = (id, open) => ($(id).value ? $(id).valueAsNumber : open);
  return {
    words: searchable($("text").value).split(/\s+/),
    label: $("label").value,
    least: $("least").valueAsNumber || 0,
    timed: Boolean($("from").value || $("to").value),
    from: wall("from", -Infinity),
    until: wall("to", Infinity) + 60_000,
    order: ORDERS[$("order").value],
    state: $("state").value,
  };
}

const isNamed = (recording, query) => query.words.every((word) => recording.key.includes(word));

/** The events that pass, in order, and how many more would if they had a clock time. */
function findEvents(query) {
  const passing = events.filter(
    ({ label, confidence, recording }) =>
      (!query.label || label === query.label) && percent(confidence) >= query.least && isNamed(recording, query),
  );
  const inRange = ({ time, onset, offset }) =>
    time && time.wall + 1000 * (offset - onset) >= query.from && time.wall < query.until;
  return {
    found: (query.timed ? passing.filter(inRange) : passing).sort(query.order),
    untimed: query.timed ? passing.filter(({ time }) => !time).length : 0,
  };
}

/** A recording stays unless it is known to lie outside the time range: a faulty one may have run on. */
function findRecordings(query, listed) {
  return faultsFirst.filter((recording) => {
    const { start, duration, state, error, warnings, events } = recording;
    const endsBefore = start && !error && !warnings.length && start.wall + 1000 * duration < query.from;
    const eventful = events.some((event) => listed.has(event));
    if (!eventful && (endsBefore || start?.wall >= query.until)) return false;
    return isNamed(recording, query) && (query.state === "eventful" ? eventful : !query.state || state === query.state);
  });
}
