// One page of events, with those of an incident together.

import { labelName } from "../web/labels.js";
import { get } from "./api.js";
import { $, coloured, el, plural, setText, span, syncChildren } from "./dom.js";
import { query } from "./filters.js";
import { clock, day, utc } from "./times.js";

const PAGE_SIZE = 50;

const live = new Map();
let cursors = [];
let next = null;
let shown = [];
let selected = null;

export const rowOf = (id) => shown.find((event) => event.id === id);

/** With a full disk, events come live and never reach the store. They are listed all the same. */
export function noteLive(event) {
  live.set(event.id, event);
  if (live.size > PAGE_SIZE) live.delete(live.keys().next().value);
}

export function firstPage() {
  cursors = [];
  next = null;
  $("events").scrollTop = 0;
}

/** `step` is 1 for older events and -1 for newer ones. Returns whether there is such a page. */
export function turnPage(step) {
  if (step > 0 ? !next : !cursors.length) return false;
  cursors = step > 0 ? [...cursors, next] : cursors.slice(0, -1);
  next = null;
  $("events").scrollTop = 0;
  return true;
}

export async function refreshList() {
  const asked = cursors;
  const parameters = query();
  const filtered = parameters.size > 0;
  parameters.set("limit", PAGE_SIZE);
  if (asked.length) parameters.set("before", asked.at(-1));
  let page = { events: [], next: null };
  let excuse = filtered ? "No event matches these filters." : "Nothing has been heard yet. Alarms appear here.";
  try {
    page = await get(`events?${parameters}`);
  } catch (error) {
    if (error.status !== 422) throw error;
    excuse = `These filters cannot be used: ${error.message}`;
  }
  if (asked !== cursors) return;
  next = page.next;
  for (const { id } of page.events) live.delete(id);
  const oldest = next ? page.events.at(-1).onset : "";
  const unstored = filtered || asked.length ? [] : [...live.values()].filter(({ onset }) => onset > oldest);
  const events = [...unstored, ...page.events].sort((a, b) => new Date(b.onset) - new Date(a.onset));
  const incidents = [...Map.groupBy(events, (event) => event.incident_id).values()];
  shown = incidents.flat();
  const dated = incidents.map((group) => group.map((event) => ({ ...event, day: day(event.onset) })));
  syncChildren($("events"), dated, incidentBlock);
  markSelected(selected);

  $("no-events").hidden = shown.length > 0;
  setText($("no-events"), excuse);
  $("pages").hidden = !next && !cursors.length;
  $("newer").disabled = !cursors.length;
  $("older").disabled = !next;
  setText($("page-number"), `Page ${cursors.length + 1}`);
}

/** The event `step` rows below the selected one, which a review may have taken out of a filtered list. */
export function neighbour(step) {
  const index = shown.findIndex((event) => event.id === selected?.id);
  if (index >= 0 || !selected) return shown[index + step];
  return step > 0
    ? shown.find((event) => event.onset <= selected.onset)
    : shown.findLast((event) => event.onset >= selected.onset);
}

export const pageEdge = (step) => shown.at(step > 0 ? 0 : -1);

/** Returns the event's row, if it is on this page. */
export function markSelected(event) {
  selected = event;
  const rows = [...$("events").querySelectorAll("[role=option]")];
  const chosen = rows.find((row) => row.dataset.id === event?.id);
  for (const row of rows) row.ariaSelected = row === chosen;
  $("events").setAttribute("aria-activedescendant", chosen?.id ?? "");
  return chosen;
}

export function stateTag({ status, verdict }) {
  const tone = { confirmed: "good", relabelled: "accent", alarm: "unreviewed", test: "accent" };
  const state = verdict ?? status;
  return span(`tag ${tone[state] ?? ""}`, state === "alarm" ? "Unreviewed" : labelName(state));
}

function incidentBlock(events) {
  if (events.length === 1) return eventRow(events[0]);
  const title = `Incident · ${events[0].camera} · ${plural(events.length, "event")}`;
  const head = el("p", { ariaHidden: "true" }, title);
  return el("div", { className: "incident", role: "group", ariaLabel: title }, head, ...events.map(eventRow));
}

function eventRow(event) {
  const label = event.reviewed_label ?? event.event_label;
  const weight = event.verdict === "rejected" || (!event.verdict && event.status !== "alarm") ? "minor" : "";
  const row = el(
    "div",
    { id: `event-${event.id}`, className: `event ${weight}`, role: "option" },
    span("name", el("b", {}, labelName(label)), span("dim", `${Math.round(100 * event.confidence)}%`)),
    el("time", { dateTime: event.onset, title: utc(event.onset) }, `${event.day} ${clock(event.onset)}`),
    span("place dim", [event.camera, event.location].filter(Boolean).join(" · ")),
    stateTag(event),
  );
  row.dataset.id = event.id;
  return coloured(row, label);
}
