// Alarms that wait for an operator. They ring whatever the list is filtered by.

import { labelName } from "../web/labels.js";
import { get } from "./api.js";
import { $, coloured, setText } from "./dom.js";
import { sound } from "./sound.js";
import { clock } from "./times.js";

const MOST_COUNTED = 99;
const MOST_REMEMBERED = 5000;

const known = new Set();
const ringing = new Map();
let unreviewed = null;

export const isRinging = () => ringing.size > 0;

/** A test never hides a real alarm. */
export function newestAlarm() {
  const events = [...ringing.values()];
  return events.findLast(({ status }) => status === "alarm") ?? events.at(-1) ?? unreviewed?.events[0];
}

/** As the tab's title shows it. */
export function unreviewedCount() {
  return unreviewed?.events.length ? `${unreviewed.events.length}${unreviewed.next ? "+" : ""}` : "";
}

/** Takes any change to an event. Returns whether that is an alarm that this console has not yet rung. */
export function heard(event) {
  const isNew = ["alarm", "test"].includes(event.status) && !event.verdict && !known.has(event.id);
  if (isNew) {
    remember(event);
    sound("alarm");
    $("spoken").textContent = `Alarm: ${describe(event)}`;
  }
  if (event.verdict) ringing.delete(event.id);
  else if (isNew || ringing.has(event.id)) ringing.set(event.id, event);
  show();
  return isNew;
}

/** Rings for what came while the console was cut off. What was there when it opened is only counted. */
export async function refreshAlarms() {
  const page = await get(`events?status=alarm&verdict=unreviewed&limit=${MOST_COUNTED}`);
  // Reviews bring older alarms within the count, and those are no news.
  const horizon = unreviewed?.next ? unreviewed.events.at(-1).onset : "";
  for (const event of page.events.toReversed()) {
    if (unreviewed && event.onset > horizon) heard(event);
    else remember(event);
  }
  unreviewed = page;
  $("unreviewed").hidden = !page.events.length;
  setText($("unreviewed"), `${unreviewedCount()} unreviewed`);
}

export function acknowledge(id) {
  ringing.delete(id);
  show();
}

export function dismissAll() {
  ringing.clear();
  show();
}

function remember(event) {
  known.add(event.id);
  for (const ids of [known, ringing]) if (ids.size > MOST_REMEMBERED) ids.delete(ids.keys().next().value);
}

function describe(event) {
  return `${labelName(event.event_label)} · ${event.camera} · ${clock(event.onset)}`;
}

function show() {
  $("ringing").hidden = !isRinging();
  if (!isRinging()) return;
  const more = ringing.size > 1 ? ` and ${ringing.size - 1} more` : "";
  coloured($("ringing"), newestAlarm().event_label);
  setText($("ringing-text"), describe(newestAlarm()) + more);
}
