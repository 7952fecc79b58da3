// Single keys. They rest while a field or dialog has the keyboard.

import { $ } from "./dom.js";

export const focusList = () => $("events").focus({ preventScroll: true });

/** `actions` and `moves` map keys to functions. Only moves repeat while their key is held. */
export function bindKeys(actions, moves) {
  addEventListener("keydown", (press) => {
    const key = press.key?.toLowerCase();
    const action = actions[key] ?? moves[key];
    if (!action || press.ctrlKey || press.metaKey || press.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    if (press.target.closest("input, select")) {
      if (key === "escape") focusList();
      return;
    }
    if (key === " " && press.target.closest("button, summary")) return;
    press.preventDefault();
    if (moves[key] || !press.repeat) action();
  });

  // A control that was used with the mouse must not keep the keyboard, or Space would press Reject again.
  let byPointer = false;
  addEventListener("pointerdown", () => (byPointer = true), true);
  addEventListener("keydown", () => (byPointer = false), true);
  for (const [kind, controls] of [["click", "main button, main summary"], ["change", "main select"]]) {
    addEventListener(kind, ({ target }) => byPointer && target.closest(controls) && focusList());
  }
  addEventListener("close", () => byPointer && focusList(), true);
}
