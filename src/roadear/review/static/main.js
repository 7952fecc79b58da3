// Filters, selection and keys.

const MOVES = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: 10, PageUp: -10, Home: -Infinity, End: Infinity };

let selected;
let listed;

const eventList = new PagedList(
  "events",
  100,
  (event) => Object.assign(eventRow(event), { ariaSelected: event === selected }),
  events.length ? "No event passes the filters." : "No events were found.",
);
const recordingList = new PagedList(
  "recordings",
  50,
  (recording) => recordingRow("li", recording, listed),
  "No recording passes the filters.",
);

function select(event) {
  selected = event;
  $("events").querySelector("[aria-selected=true]")?.setAttribute("aria-selected", false);
  const row = event && eventList.reveal(eventList.items.indexOf(event));
  $("events").setAttribute("aria-activedescendant", row?.id ?? "");
  row?.setAttribute("aria-selected", true);
  row?.scrollIntoView({ block: "nearest" });
  showDetail(event, listed);
}

function applyFilters() {
  const query = readQuery();
  const { found, untimed } = findEvents(query);
  listed = new Set(found);
  $("untimed").hidden = !untimed;
  $("untimed").textContent = `Not listed, for lack of a clock time: ${plural(untimed, "event")}.`;
  eventList.show(found);
  recordingList.show(findRecordings(query, listed));
  select(found[0]);
}

function clearFilters(state) {
  for (const id of ["text", "label", "least", "from", "to"]) $(id).value = "";
  $("state").value = state;
  applyFilters();
}

$("filters").addEventListener("input", applyFilters);
$("filters").addEventListener("submit", (submit) => submit.preventDefault());
$("state").addEventListener("input", () => recordingList.show(findRecordings(readQuery(), listed)));
$("clear").addEventListener("click", () => clearFilters(""));

document.addEventListener("click", ({ target }) => {
  const number = target.closest("[data-event]")?.dataset.event;
  if (!number) return;
  select(events[number]);
  $("events").focus({ preventScroll: true });
});

document.addEventListener("keydown", (press) => {
  const { key, target } = press;
  if (press.ctrlKey || press.metaKey || press.altKey) return;
  if (target.matches("select, input:not([type=checkbox])")) {
    if (key !== "Escape" && !(key === "Enter" && target.matches("input"))) return;
    $("events").focus();
  } else if (Object.hasOwn(MOVES, key) && selected && !target.closest("#recordings")) {
    const { items } = eventList;
    // After a page was turned by hand, moving starts from its top.
    const from = $(`event-${selected.number}`) ? items.indexOf(selected) : eventList.first - 1;
    select(items[Math.min(Math.max(from + MOVES[key], 0), items.length - 1)]);
    $("events").focus({ preventScroll: true });
  } else if (key === " " && !target.matches("button, input")) player.toggle();
  else if (key === "/") $("text").focus();
  else return;
  press.preventDefault();
});

showSummary(clearFilters);
applyFilters();
$("loading").remove();
