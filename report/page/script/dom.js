// Making elements. Strings become text nodes, so a name is never markup.

export const byId = (id) => document.getElementById(id);
export const find = (selector) => document.querySelector(selector);

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

export function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick });
}

export const term = (name, ...value) => element("div", "", element("dt", "", name), element("dd", "", ...value));

// Unlike a spread into replaceChildren, this takes any number of children.
export function fill(parent, children) {
  const fragment = new DocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
  return parent;
}

// Fills a list or a table's body with its first items, and a button for the rest.
export function fillFirst(parent, items, most, draw) {
  if (items.length <= most + 1) return fill(parent, items.map(draw));
  const showAll = () => fill(parent, items.map(draw)).children[most].querySelector("button")?.focus({ preventScroll: true });
  const more = button("link more", showAll, `${items.length - most} more`);
  const last = parent.tagName === "TBODY" ? element("tr", "", wideCell(more)) : element("li", "", more);
  return fill(parent, [...items.slice(0, most).map(draw), last]);
}

const wideCell = (child) => Object.assign(element("td", "", child), { colSpan: 99 });

export const fraction = (share) => `${100 * share}%`;
