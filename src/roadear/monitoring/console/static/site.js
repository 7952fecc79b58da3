// Cameras, mutes, destinations, and the banners for what is wrong.

import { labelName } from "../web/labels.js";
import { request } from "./api.js";
import { $, el, notify, plural, setText, span, syncChildren } from "./dom.js";
import { query, setFilter } from "./filters.js";
import { sound } from "./sound.js";
import { dayAndClock } from "./times.js";

const ORDER = ["deaf", "starting", "listening", "ended"];
const QUIETEST_DB = -80;
const SEARCH_FROM = 12;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

let locations = new Map();
let status = null;
let troubles = null;

$("camera-search").oninput = () => showCameras();

export function setUpSite(setup) {
  locations = new Map(setup.cameras.map(({ camera, location }) => [camera, location]));
  setText($("node"), setup.node === "roadear" ? "" : setup.node);
  $("sign-out").hidden = !setup.token_required;
  $("camera-search").hidden = setup.cameras.length < SEARCH_FROM;
}

export function showStatus(latest) {
  status = latest;
  const { cameras, destinations, faults, mutes } = status;
  const deaf = cameras.filter(({ health }) => health === "deaf");
  const listening = cameras.filter(({ health }) => health === "listening");
  const failing = destinations.filter(({ fault }) => fault);

  const problems = [
    ...faults.map((fault) => `Fault: ${fault}`),
    ...failing.map(({ name, fault }) => `Alarms are not reaching ${name}: ${fault}`),
  ];
  if (status.condition === "failing" && !faults.length) problems.unshift("No camera is being heard.");
  showBanners(problems);

  const before = troubles;
  troubles = [
    ...deaf.map(({ camera }) => `Camera ${camera} is deaf`),
    ...failing.map(({ name }) => `Delivery to ${name} is failing`),
    ...(faults.length ? ["The service has a fault"] : []),
  ];
  const news = troubles.filter((trouble) => before && !before.includes(trouble));
  if (news.length) {
    sound("trouble");
    notify(news[0] + (news.length > 1 ? `, and ${news.length - 1} more` : ""), "bad");
  }

  setText($("listening"), `${listening.length} of ${cameras.length} listening`);
  $("listening").className = `tag ${deaf.length ? "bad" : listening.length ? "good" : ""}`;
  showCameras();
  $("mutes-part").hidden = !mutes.length;
  syncChildren($("mutes"), mutes.map((mute) => ({ ...mute, until: dayAndClock(mute.until) })), muteRow);
  $("destinations-part").hidden = !destinations.length;
  syncChildren($("destinations"), destinations, destinationRow);
}

export function showBanners(texts) {
  syncChildren($("faults"), texts, (text) => el("p", { className: "banner bad" }, text));
}

export function showCameras() {
  if (!status) return;
  const sought = $("camera-search").value.toLowerCase();
  const cameras = status.cameras
    .filter(({ camera }) => `${camera} ${locations.get(camera)}`.toLowerCase().includes(sought))
    .sort((a, b) => ORDER.indexOf(a.health) - ORDER.indexOf(b.health) || byName(a.camera, b.camera));
  const steady = cameras.map(({ level_db, since, ...camera }) => ({
    ...camera,
    since: dayAndClock(since),
    location: locations.get(camera.camera),
    muted: status.mutes.some((mute) => [null, camera.camera].includes(mute.camera) && !mute.event_label),
  }));
  const chosen = query().get("camera");
  syncChildren($("cameras"), steady, cameraRow).forEach((row, index) => {
    const { camera, level_db } = cameras[index];
    row.firstChild.ariaPressed = camera === chosen;
    row.style.setProperty("--level", Math.max(0, 1 - (level_db ?? QUIETEST_DB) / QUIETEST_DB));
    row.querySelector(".level").title = level_db === null ? "No audio" : `${level_db} dBFS`;
  });
}

function cameraRow({ camera, health, since, reason, format, location, muted }) {
  const tone = { deaf: "bad", listening: reason ? "warn" : "good" }[health] ?? "idle";
  const state = `${labelName(health)} since ${since}`;
  const button = el(
    "button",
    { className: `camera ${tone}`, title: [camera, state, format].filter(Boolean).join("\n") },
    span("dot"),
    span("name", camera, muted && span("tag warn", "Muted")),
    el("span", { className: "level", ariaHidden: "true" }),
    location && span("place dim", location),
    span(health === "listening" ? "unseen" : "reason", state),
    reason && span("reason", reason),
  );
  button.onclick = () => setFilter("camera", query().get("camera") === camera ? "" : camera);
  return el("li", {}, button);
}

function muteRow({ id, camera, event_label, until, scheduled }) {
  const what = `${camera ?? "All cameras"}, ${event_label ? labelName(event_label).toLowerCase() : "all classes"}`;
  const lift = el("button", { ariaLabel: `Unmute ${what}` }, "Unmute");
  lift.onclick = () =>
    request("DELETE", `mutes/${encodeURIComponent(id)}`).catch((error) =>
      notify(`Still muted: ${error.message}`, "bad"),
    );
  const text = span("name", what, span("dim", `until ${until}`));
  return el("li", { className: "warn" }, span("dot"), text, scheduled ? span("tag", "Schedule") : lift);
}

function destinationRow({ name, backlog, fault }) {
  const state = backlog ? `${plural(backlog, "message")} waiting` : fault ? "Failing" : "Up to date";
  return el("li", { className: fault ? "bad" : "good" }, span("dot"), span("name", name), span("dim", state));
}
