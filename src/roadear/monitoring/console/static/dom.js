// Building the page. Text only ever becomes text nodes; the server's policy forbids parsing it as HTML.

import { labelColour } from "../web/labels.js";

export const $ = (id) => document.getElementById(id);

export function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export const span = (className, ...children) => el("span", { className }, ...children);

/** Lets the styles of `node` use its class's colour. */
export function coloured(node, label) {
  node.style.setProperty("--class", labelColour(label));
  return node;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const drawnFrom = new WeakMap();

/** One child for each item. Those of unchanged items stay, and so keep their focus and a click under way. */
export function syncChildren(parent, items, draw) {
  const drawn = new Map([...parent.children].map((node) => [drawnFrom.get(node), node]));
  const nodes = items.map((item) => {
    const key = JSON.stringify(item);
    const node = drawn.get(key) ?? draw(item);
    drawn.delete(key);
    drawnFrom.set(node, key);
    return node;
  });
  const kept = new Set(nodes);
  for (const node of [...parent.children]) if (!kept.has(node)) node.remove();
  nodes.forEach((node, index) => {
    if (parent.children[index] !== node) parent.insertBefore(node, parent.children[index] ?? null);
  });
  return nodes;
}

/** Keeps the choice, and any first option that stands for "all". */
export function setOptions(select, values, name = String) {
  const chosen = select.value;
  const all = [...select.options].filter((option) => !option.value);
  select.replaceChildren(...all, ...values.map((value) => new Option(name(value), value)));
  if (values.includes(chosen)) select.value = chosen;
}

let noticeTimer;

/** A passing word on what an action did, or why it failed. */
export function notify(text, tone = "") {
  Object.assign($("notice"), { textContent: text, className: tone });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => $("notice").replaceChildren(), tone ? 10000 : 3000);
}

export const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
