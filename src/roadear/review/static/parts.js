// Building the page. Text only ever becomes text nodes; the page's policy forbids parsing it as HTML.
// The scripts of this folder and of web/ are joined into one module, so they share their top-level names.

const $ = (id) => document.getElementById(id);
const counted = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${counted(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => Math.round(100 * share);

function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const span = (className, ...children) => el("span", { className }, ...children);

/** Lets the styles of `node` use its class's colour. */
function coloured(node, label) {
  node.style.setProperty("--class", labelColour(label));
  return node;
}

/** A list of any length, of which one page is in the document. */
class PagedList {
  items = [];
  first = 0;

  constructor(id, size, draw, emptyText) {
    Object.assign(this, { list: $(id), size, draw, emptyText, range: el("span", { role: "status" }) });
    const button = (name, arrow, pages) =>
      el("button", { ariaLabel: `${name} ${id}`, onclick: () => this.#turnTo(this.first + pages * size) }, arrow);
    [this.back, this.on] = [button("Previous", "‹", -1), button("Next", "›", 1)];
    $(`${id}-pages`).append(this.range, this.back, this.on);
  }

  show(items) {
    this.items = items;
    this.#turnTo(0);
  }

  /** Turns to the page of the item at `index`, and returns its element. */
  reveal(index) {
    const first = index - (index % this.size);
    if (first !== this.first) this.#turnTo(first);
    return this.list.children[index - first];
  }

  #turnTo(first) {
    this.first = first;
    const [page, total] = [this.items.slice(first, first + this.size), this.items.length];
    const empty = el("li", { className: "empty" }, this.emptyText);
    this.list.replaceChildren(...(total ? page.map(this.draw) : [empty]));
    this.list.scrollTop = 0;
    this.range.textContent = total ? `${counted(first + 1)}–${counted(first + page.length)} of ${counted(total)}` : "0";
    [this.back.disabled, this.on.disabled] = [!first, first + this.size >= total];
  }
}
