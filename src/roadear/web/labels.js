// How a class is named and coloured. Like every script in this folder it imports nothing, and its
// top-level names are its own, so the folder can be served as modules or joined into one inline module.

const CLASS_COLOURS = new Map([
  ["car_crash", "#ff7a70"],
  ["tire_skid", "#f2cc60"],
  ["gunshot", "#f08ad8"],
  ["explosion", "#ffa24d"],
  ["glass_break", "#5fd0ec"],
  ["scream", "#ad9cff"],
]);

export function labelName(label) {
  return label.charAt(0).toUpperCase() + label.slice(1).replaceAll("_", " ");
}

/** A CSS colour. A class of a site's own model gets a hue from its name. */
export function labelColour(label) {
  const hue = [...label].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 360, 0);
  return CLASS_COLOURS.get(label) ?? `hsl(${hue} 60% 72%)`;
}
