// Signing in, muting, the test alarm and the list of keys.

import { labelName } from "../web/labels.js";
import { post, request } from "./api.js";
import { selected } from "./detail.js";
import { $, notify, setOptions } from "./dom.js";

const fields = (id) => $(id).firstElementChild.elements;

export function setUpDialogs(setup) {
  for (const id of ["mute", "test"]) setOptions(fields(id).camera, setup.cameras.map(({ camera }) => camera));
  setOptions(fields("mute").event_label, setup.labels, labelName);
}

export function openDialog(id) {
  if ($(id).open) return;
  $(id).querySelector("output")?.replaceChildren();
  $(id).showModal();
}

/** It offers one camera, since muting all of them should take a deliberate choice. */
export function openMute() {
  const { camera, event_label } = fields("mute");
  camera.selectedIndex = Math.max(1, [...camera.options].findIndex(({ value }) => value === selected?.camera));
  event_label.value = "";
  openDialog("mute");
}

/** The dialog stays open, with the reason, if `send` fails. */
function onSubmit(id, send) {
  $(id).onsubmit = async (submit) => {
    submit.preventDefault();
    submit.submitter.disabled = true;
    try {
      await send(Object.fromEntries([...new FormData(submit.target)].filter(([, value]) => value)));
      $(id).close();
    } catch (error) {
      $(id).querySelector("output").value = `Not done: ${error.message}`;
    }
    submit.submitter.disabled = false;
  };
}

onSubmit("mute", (given) => post("mutes", { ...given, seconds: Number(given.seconds) }));
onSubmit("test", (given) => post("test-alarm", given));
onSubmit("sign-in", async ({ token }) => {
  await request("POST", "session", { token: token.trim() });
  fields("sign-in").token.value = "";
});

$("mute-open").onclick = openMute;
$("test-open").onclick = () => openDialog("test");
$("help-open").onclick = () => openDialog("help");
$("sign-out").onclick = () =>
  request("DELETE", "session").then(
    () => location.reload(),
    (error) => notify(`Still signed in: ${error.message}`, "bad"),
  );
for (const button of document.querySelectorAll("[data-close]")) {
  button.onclick = () => button.closest("dialog").close();
}
