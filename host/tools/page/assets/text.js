// Elements and numbers. Whatever comes from the model enters the page as a text node, never as markup.

const byId = (id) => document.getElementById(id);

// Attributes named on... are listeners. Children that are null or false are left out.
function populate(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== false) element.append(child);
  }
  return element;
}

const html = (tag, attributes, ...children) => populate(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  populate(document.createElementNS(byId("canvas").namespaceURI, tag), attributes, children);

function refill(element, ...children) {
  element.replaceChildren();
  populate(element, {}, children);
}

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function percent(share) {
  if (share > 0 && share < 0.0001) return "<0.01%";
  const isNearAnEnd = (share > 0 && share < 0.01) || share > 0.99;
  return `${(100 * share).toFixed(isNearAnEnd ? 2 : 1)}%`;
}

function withUnit(number, units) {
  const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(number) / 3)));
  return `${Number((number / 1000 ** power).toPrecision(3))} ${units[power]}`;
}

const duration = (microseconds) => withUnit(microseconds, ["µs", "ms", "s"]);
const operations = (flops) => withUnit(flops, ["FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP"]);
const size = (bytes) => withUnit(bytes, ["B", "kB", "MB", "GB"]);

function shorten(text, length) {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
}

// Exporters' names are paths, which differ at the end.
function ending(name, length) {
  const letters = [...name];
  return letters.length > length ? `…${letters.slice(1 - length).join("")}` : name;
}

// Returns the style that sets --colour for a store. The first colours stay apart for the colour-blind.
function storeColours(report) {
  const palette = ["#1a7fd4", "#e8960c", "#12a07a", "#b565c9", "#d9577c", "#7d8c1f", "#16a6bd", "#9c6a43"];
  const stores = report.stores.toSorted((a, b) => (b.name === report.focus) - (a.name === report.focus));
  const colours = new Map(stores.map((store, i) => [store.name, palette[i % palette.length]]));
  return (store) => `--colour: ${colours.get(store) ?? "var(--wire)"}`;
}

const swatch = (colour) => html("span", { class: "swatch", style: colour });
