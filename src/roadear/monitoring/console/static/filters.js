// The page's query string is the filter, in the API's own terms, so a view can be bookmarked and shared.

import { labelName } from "../web/labels.js";
import { $, plural, setOptions } from "./dom.js";
import { localInput } from "./times.js";

const form = $("filters");
const NAMES = [...[...form.elements].map((field) => field.name), "incident_id"];

export function query() {
  const given = [...new URLSearchParams(location.search)];
  return new URLSearchParams(given.filter(([name, value]) => NAMES.includes(name) && value));
}

export function setFilter(name, value) {
  const next = query();
  if (value) next.set(name, value);
  else next.delete(name);
  setQuery(next);
}

export function setQuery(text) {
  const address = new URL(location);
  address.search = text;
  history.pushState(null, "", address);
  changed();
}

export function setUpFilters(setup) {
  setOptions(form.elements.camera, setup.cameras.map(({ camera }) => camera));
  setOptions(form.elements.event_label, setup.labels, labelName);
  fill();
}

function changed() {
  fill();
  dispatchEvent(new Event("filter"));
}

function fill() {
  const given = query();
  for (const field of form.elements) {
    const value = given.get(field.name) ?? "";
    // An address may name a camera that is no longer in the settings, but whose events are stored.
    if (field.options && ![...field.options].some((option) => option.value === value)) {
      field.add(new Option(value, value));
    }
    // Setting a date while it is being typed would restart the typing.
    if (field.options) field.value = value;
    else if (field !== document.activeElement) field.value = localInput(value);
    field.classList.toggle("set", Boolean(value));
  }
  $("clear-filters").hidden = !given.size;
  $("clear-filters").textContent = given.has("incident_id")
    ? "One incident: show all"
    : `Clear ${plural(given.size, "filter")}`;
}

form.onchange = ({ target }) =>
  setFilter(target.name, target.options || !target.value ? target.value : new Date(target.value).toJSON());
form.onsubmit = () => false;
$("clear-filters").onclick = () => setQuery("");
$("unreviewed").onclick = (click) => {
  click.preventDefault();
  setQuery($("unreviewed").search);
};
addEventListener("popstate", changed);
