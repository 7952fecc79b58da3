// What the whole search found, and what it could not hear.

/** `listRecordings` is called with a state, to list the recordings that are in it. */
function showSummary(listRecordings) {
  const heard = recordings.reduce((sum, { duration }) => sum + duration, 0);
  const timed = recordings.filter(({ start }) => start);
  const first = timed.reduce((wall, { start }) => Math.min(wall, start.wall), Infinity);
  const last = timed.reduce((wall, { start, duration }) => Math.max(wall, start.wall + 1000 * duration), 0);
  const period = timed.length ? ` · ${wallText(first, 0, 16)} to ${wallText(last, 0, 16)}` : "";
  $("summary").append(
    el("b", {}, `${plural(events.length, "event")} in ${plural(recordings.length, "recording")}`),
    span("dim", ` · ${lengthText(heard)}${period}`),
  );
  const counts = new Map();
  for (const { label } of events) counts.set(label, (counts.get(label) ?? 0) + 1);
  for (const label of [...counts.keys()].sort()) {
    $("classes").append(coloured(span("tag", `${labelName(label)} ${counted(counts.get(label))}`), label));
    $("label").append(new Option(labelName(label), label));
  }
  $("from").disabled = $("to").disabled = !timed.length;
  $("about").textContent =
    `Made ${about.made} by roadear ${about.version}, with ${about.settings}. ` +
    "A model found these events: listen before relying on one, and expect it to have missed some.";

  const banner = (tone, ...parts) => $("banners").append(el("p", { className: `banner ${tone}` }, ...parts));
  for (const [state, tone, text] of [
    ["failed", "bad", "could not be searched in full"],
    ["warned", "warn", "with damage, silence or other warnings"],
  ]) {
    const count = recordings.filter((recording) => recording.state === state).length;
    const list = el("button", { onclick: () => listRecordings(state) }, "List");
    if (count) banner(tone, `${plural(count, "recording")} ${text}`, list);
  }
  const dropped = events.filter(({ sound, fault }) => !sound && !fault).length;
  if (dropped) {
    const limit = `This report holds at most ${about.audio_mb} MB of sound`;
    banner("", `${limit}, so it has none for the ${plural(dropped, "least confident event")}.`);
  }
  const zones = new Set(timed.map(({ start }) => start.zone));
  if (zones.size > 1 && zones.has("camera time")) {
    banner("", "Some times have no zone, and are sorted as if in UTC. Run with --timezone to put all on one clock.");
  }
}
