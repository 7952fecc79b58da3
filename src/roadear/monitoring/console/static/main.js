// Joins the parts. A live message rings at once; what the page shows is then read back from the store.

import { acknowledge, dismissAll, heard, isRinging, newestAlarm, refreshAlarms, unreviewedCount } from "./alarms.js";
import { get } from "./api.js";
import { player, playEvent, refreshDetail, relabel, review, selected, setUpDetail, showEvent } from "./detail.js";
import { openDialog, openMute, setUpDialogs } from "./dialogs.js";
import { $, notify, setText } from "./dom.js";
import { follow } from "./feed.js";
import { setUpFilters } from "./filters.js";
import { bindKeys, focusList } from "./keys.js";
import { firstPage, markSelected, neighbour, noteLive, pageEdge, refreshList, rowOf, turnPage } from "./list.js";
import { setUpSite, showBanners, showCameras, showStatus } from "./site.js";
import { sound } from "./sound.js";
import { clock, dayAndClock } from "./times.js";

const REMIND_MS = 20000;
const BREATH_MS = 250;

let setup = null;
let lastContact = null;
let lost = false;
let lastSound = 0;
let stale = false;
let refreshing = false;

/** One at a time, and a few a second at most: the server shares its process with the detector. */
async function refresh() {
  stale = true;
  if (refreshing) return;
  refreshing = true;
  try {
    while (stale) {
      stale = false;
      if (!setup) {
        setup = await get("site");
        for (const setUp of [setUpSite, setUpFilters, setUpDetail, setUpDialogs]) setUp(setup);
      }
      await Promise.all([refreshAlarms(), refreshList(), refreshDetail()]);
      if (!selected) show(neighbour(1));
      tick();
      if (stale) await new Promise((resume) => setTimeout(resume, BREATH_MS));
    }
  } catch (error) {
    stale = true; // The next status tries again.
    if (!lost) notify(`The events cannot be read: ${error.message}`, "bad");
  }
  refreshing = false;
}

function show(event) {
  if (!event) return;
  showEvent(event);
  markSelected(event)?.scrollIntoView({ block: "nearest" });
  refreshDetail().catch(refresh);
}

function open(event) {
  acknowledge(event?.id);
  show(event);
  focusList();
}

async function move(step) {
  if (neighbour(step)) open(neighbour(step));
  else if (turnPage(step)) await refreshList().then(() => open(pageEdge(step)), refresh);
}

function tick() {
  const now = Date.now();
  setText($("clock-local"), clock(now));
  setText($("clock-utc"), `${new Date(now).toISOString().slice(11, 16)} UTC`);
  const count = unreviewedCount() && `(${unreviewedCount()}) `;
  document.title = `${lost ? "OFFLINE · " : ""}${count}roadear ${$("node").textContent}`;
  if (now - lastSound > REMIND_MS && (isRinging() || (lost && lastContact))) {
    lastSound = now;
    sound(isRinging() ? "alarm" : "trouble");
  }
}

function setLost(value) {
  lost = document.body.classList.toggle("lost", value);
  tick();
}

follow({
  event(event) {
    if (heard(event)) lastSound = Date.now();
    noteLive(event);
    // The verdict is left to the store, since an event's end may know nothing of an early review.
    if (event.id === selected?.id) showEvent({ id: event.id, offset: event.offset });
    refresh();
  },
  status(status) {
    lastContact = Date.now();
    setLost(false);
    showStatus(status);
    if (stale) refresh();
  },
  resync() {
    setup = null;
    $("sign-in").close(); // Another tab may have signed in.
    refresh();
  },
  lost(error) {
    const signedOut = error?.status === 401;
    const since = lastContact ? ` since ${dayAndClock(lastContact)}` : "";
    const cause = signedOut ? "Not signed in" : `No connection to the server${since}`;
    showBanners([`${cause}. New alarms are not shown.`]);
    if (signedOut) openDialog("sign-in");
    if (!lost) lastSound = 0;
    setLost(true);
  },
});

const openNewest = () => open(newestAlarm());
const actions = {
  n: openNewest,
  c: () => review("confirmed"),
  x: () => review("rejected"),
  " ": () => player.toggle(),
  p: () => player.toggle(),
  e: playEvent,
  v: () => $("video").click(),
  m: openMute,
  escape: dismissAll,
  "?": () => openDialog("help"),
};
for (let index = 0; index < 9; index++) actions[index + 1] = () => relabel(index);
const [down, up] = [() => move(1), () => move(-1)];
bindKeys(actions, { j: down, arrowdown: down, k: up, arrowup: up });

$("events").onclick = ({ target }) => open(rowOf(target.closest("[role=option]")?.dataset.id));
$("ringing-open").onclick = openNewest;
$("ringing-dismiss").onclick = dismissAll;
$("older").onclick = () => turnPage(1) && refresh();
$("newer").onclick = () => turnPage(-1) && refresh();
addEventListener("filter", () => {
  firstPage();
  showCameras();
  refresh();
});
setInterval(tick, 1000);
tick();
