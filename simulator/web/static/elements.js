// Making elements. Text only ever enters the page as a text node or an attribute's value.

const SVG_TAGS = new Set(["svg", "path", "line", "circle", "rect", "text", "g"]);

/** h("button.primary", {onclick}, "Play"). Children may be nested lists; false ones are left out. */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag || "div");
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== null && value !== undefined) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const ICONS = {
  play: "M7 4.5v15l12-7.5z",
  pause: "M6 5h4v14H6zm8 0h4v14h-4z",
  step: "M5 5v14l10-7zm11 0h3v14h-3z",
  reset: "M12 5V1.5L7 6l5 4.5V7a6 6 0 1 1-6 6H4a8 8 0 1 0 8-8z",
  download: "M11 4h2v8h3.5L12 16.5 7.5 12H11zM5 18h14v2H5z",
  pin: "M8 3h8v2h-1v6l3 3v2h-5v5l-1 1-1-1v-5H6v-2l3-3V5H8z",
  fit: "M4 4h6v2H6v4H4zm10 0h6v6h-2V6h-4zM4 14h2v4h4v2H4zm14 0h2v6h-6v-2h4z",
  plus: "M11 5h2v6h6v2h-6v6h-2v-6H5v-2h6z",
  minus: "M5 11h14v2H5z",
};

const icon = (name) => h("svg.icon", { viewBox: "0 0 24 24" }, h("path", { d: ICONS[name] }));

/** A row of tabs. It is rebuilt only when its choices change, so that no click is lost. */
function showTabs(element, choices, chosen, choose) {
  if (element.dataset.choices !== JSON.stringify(choices)) {
    element.dataset.choices = JSON.stringify(choices);
    element.role = "tablist";
    fill(element, choices.map(([key, title]) => h("button", { role: "tab", onclick: () => choose(key) }, title)));
  }
  choices.forEach(([key], index) => (element.children[index].ariaSelected = key === chosen));
}

/** One tooltip for the page. Without content it hides. */
function showTip(anchor, event, ...content) {
  const tip = fill(anchor.getRootNode().querySelector(".tip"), content);
  tip.hidden = !tip.childNodes.length;
  if (tip.hidden) return;
  const page = tip.parentNode.getBoundingClientRect();
  const [x, y] = [event.clientX - page.left, event.clientY - page.top];
  tip.style.left = `${x + tip.offsetWidth + 20 > page.width ? x - tip.offsetWidth - 12 : x + 14}px`;
  tip.style.top = `${y + tip.offsetHeight + 20 > page.height ? y - tip.offsetHeight - 12 : y + 14}px`;
}

const count = (value) => value.toLocaleString("en").replace("-", "−");
const counted = (value, thing) => `${count(value)} ${thing}${value === 1 ? "" : "s"}`;
const copyOf = (view) => view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength);

// Amber and white are kept for new links.
const DISC_COLOURS = [
  "#5b9cf5", "#34c38f", "#f0709f", "#a685f7", "#2fc1d6", "#9bc94a",
  "#f2756a", "#7c8cf0", "#d777e0", "#58b8a8", "#c79a86", "#7fb4d9",
];

const discColour = (scene, disc) =>
  scene.discs[disc].mixed ? "#8793a6" : DISC_COLOURS[disc % DISC_COLOURS.length];
const dot = (colour) => h("span.dot", { style: `background:${colour}` });
