// The plan, as html.go describes it, and what the chart and the panel share.

const byId = (id) => document.getElementById(id);
const { length, ordered, resources = [], nodes = [], actions = [] } = JSON.parse(byId("data").textContent);
const nodeCount = nodes.length;

// Actions on a VM that has no host get a row of their own.
if (actions.some((action) => !action.nodes)) nodes.push({ name: "No host", nowhere: true });
for (const node of nodes) Object.assign(node, { actions: [], loads: node.loads ?? [], staying: node.staying ?? [] });
for (const action of actions) action.unblocks = [];
for (const action of actions) {
  action.nodes = (action.nodes ?? [nodeCount]).map((place) => nodes[place]);
  action.waits = (action.waits ?? []).map((place) => actions[place]);
  for (const earlier of action.waits) earlier.unblocks.push(action);
}
for (const action of actions.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
  for (const node of action.nodes) node.actions.push(action);
}

// What the reader has chosen.
const state = { node: null, action: null, query: "" };

const matches = (name) => name.toLowerCase().includes(state.query);
const isOver = (load, moment) => load.used[moment] > load.capacity;
const share = (load, moment) => load.used[moment] / load.capacity || 0;
const numbers = new Intl.NumberFormat("en", { useGrouping: "min2" });
const format = (number) => numbers.format(number);
const span = ({ start, end }) => (start === end ? `at ${format(start)} s` : `${format(start)}–${format(end)} s`);

// Every element is made here. Strings become text nodes, so a name is never markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Shows a value before and after the plan, or once if it does not change.
function change([before, after], over = []) {
  const parts = [element("span", over[0] && "over", before)];
  if (before !== after) parts.push(" → ", element("span", over[1] && "over", after));
  return element("span", "", ...parts);
}

// Two meters, for a load before and after the plan, under a caption.
function gauge(load, ...caption) {
  const meters = ["before", "after"].map((name, moment) => {
    const meter = element("div", `meter ${name} ${isOver(load, moment) ? "over" : ""}`);
    meter.style.setProperty("--share", `${100 * Math.min(1, share(load, moment))}%`);
    return meter;
  });
  return element("div", "gauge", element("div", "caption", ...caption), ...meters);
}

const loadChange = (load, show) => change([0, 1].map(show), [0, 1].map((moment) => isOver(load, moment)));

function powerNote({ nowhere, online }) {
  if (nowhere || (online[0] && online[1])) return "";
  return online[0] ? "goes off" : online[1] ? "comes on" : "off";
}

