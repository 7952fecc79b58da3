// The selected event. Only the operator changes which one that is, so a key never reviews another.

import { labelColour, labelName } from "../web/labels.js";
import { ClipPlayer } from "../web/player.js";
import { drawSpectrogram } from "../web/spectrogram.js";
import { eventPath, get, post, request } from "./api.js";
import { $, coloured, el, notify, setText, span, syncChildren } from "./dom.js";
import { setQuery } from "./filters.js";
import { stateTag } from "./list.js";
import { clock, date, dayAndClock, secondsBetween, utc } from "./times.js";

const SAFE_LINK = /^(https?|rtsps?):\/\//i;
const CLIP_DUE_S = 30;
const LEAD_IN_S = 0.5;

export const player = new ClipPlayer($("player"), drawSpectrogram);
export let selected = null;

let setup = { cameras: [], labels: [], clips: true };
let shownClip = null;
let reviewing = Promise.resolve();

$("confirm").onclick = () => review("confirmed");
$("reject").onclick = () => review("rejected");

export function setUpDetail(given) {
  setup = given;
}

/** Shows another event, or a later state of the same one. */
export function showEvent(event) {
  const same = event.id === selected?.id;
  selected = same ? { ...selected, ...event } : { reviews: [], ...event };
  draw(selected);
}

export async function refreshDetail() {
  const id = selected?.id;
  if (!id) return;
  try {
    const event = await get(eventPath(id));
    if (selected.id === id) showEvent(event);
  } catch (error) {
    if (error.status !== 404) throw error; // With a full disk, what came live is all there is.
  }
}

/** Reviews go out one after another, so that the last key pressed is the verdict. */
export function review(verdict, event_label) {
  if (!selected) return;
  const { id, camera } = selected;
  const name = labelName(selected.event_label);
  reviewing = reviewing
    .then(() => post(`${eventPath(id)}/reviews`, { verdict, event_label }))
    .then((event) => {
      if (selected.id === id) showEvent(event);
      notify(`${name} on ${camera}: ${verdictText({ verdict, event_label }).toLowerCase()}`);
    })
    .catch((error) => notify(`The review was not saved: ${error.message}`, "bad"));
}

export function relabel(index) {
  const label = selected && labelsOf(selected)[index];
  if (label && label === selected.event_label) review("confirmed");
  else if (label) review("relabelled", label);
}

export function playEvent() {
  if (!selected?.clip_start) return;
  player.seek(secondsBetween(selected.clip_start, selected.onset) - LEAD_IN_S);
  player.play();
}

function labelsOf(event) {
  return setup.cameras.find(({ camera }) => camera === event.camera)?.labels ?? setup.labels;
}

function verdictText({ verdict, event_label }) {
  return event_label ? `Relabelled as ${labelName(event_label).toLowerCase()}` : labelName(verdict);
}

function draw(event) {
  const label = event.reviewed_label ?? event.event_label;
  $("no-detail").hidden = true;
  coloured($("detail"), label).hidden = false;
  setText($("detail-name"), labelName(label));
  $("detail-tags").replaceChildren(stateTag(event));
  setText($("detail-place"), [event.camera, event.location, dayAndClock(event.onset)].filter(Boolean).join(" · "));
  link($("video"), SAFE_LINK.test(event.link) && event.link);
  link($("download"), event.clip_start && `api/${eventPath(event.id)}/clip`);
  $("confirm").ariaPressed = event.verdict === "confirmed";
  $("reject").ariaPressed = event.verdict === "rejected";
  const labels = labelsOf(event);
  syncChildren($("relabel"), [...labels.entries()], relabelButton).forEach((button, index) => {
    button.ariaPressed = labels[index] === event.reviewed_label;
    button.disabled = labels[index] === event.event_label;
  });

  const length = event.offset ? `${secondsBetween(event.onset, event.offset).toFixed(1)} s` : "Still sounding";
  const facts = [
    ["Onset", `${date(event.onset)}, ${clock(event.onset)}`],
    ["In UTC", utc(event.onset)],
    ["Length", length],
    ["Heard as", `${labelName(event.event_label)}, ${Math.round(100 * event.confidence)}%`],
    ["Status", labelName(event.status)],
    ["Incident", event.incident_id],
  ];
  syncChildren($("facts"), facts, factRow);
  $("reviews").replaceChildren(
    ...event.reviews.toReversed().map((given) => {
      const time = el("time", { className: "dim", title: utc(given.time) }, dayAndClock(given.time));
      return el("li", {}, span("", verdictText(given)), time);
    }),
  );
  drawClip(event);
}

function link(anchor, address) {
  anchor.hidden = !address;
  if (address) anchor.href = address;
  else anchor.removeAttribute("href");
}

function relabelButton([index, label]) {
  const key = index < 9 && el("kbd", {}, String(index + 1));
  return coloured(el("button", { onclick: () => relabel(index) }, span("dot"), labelName(label), key), label);
}

function factRow([name, value]) {
  const showIncident = () => setQuery(new URLSearchParams({ incident_id: value }));
  const shown = name === "Incident" ? el("button", { className: "plain", onclick: showIncident }, "List its events") : value;
  return el("div", {}, el("dt", { className: "dim" }, name), el("dd", {}, shown));
}

function drawClip({ id, status, event_label, onset, offset, clip_start }) {
  if (!clip_start) {
    shownClip = null;
    if (status === "test") player.clear("A test alarm has no clip.");
    else if (!setup.clips) player.clear("This site keeps no clips.");
    else if (!offset || secondsBetween(offset, Date.now()) < CLIP_DUE_S) player.clear("The clip is being recorded…");
    else player.clear("There is no clip: it has expired, or could not be saved.");
  } else if (shownClip !== id) {
    shownClip = id;
    const bytes = request("GET", `${eventPath(id)}/clip`).then((response) => response.arrayBuffer());
    bytes.catch(() => shownClip === id && (shownClip = null));
    const [start, end] = [onset, offset ?? onset].map((time) => secondsBetween(clip_start, time));
    player.load(bytes, [{ start, end, name: labelName(event_label), colour: labelColour(event_label) }]);
  }
}
