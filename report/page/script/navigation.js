// The keyboard, and the way to the details and back.

import { setZoom, shownNodes, zoomBy } from "#chart";
import { byId } from "#dom";
import { chooseBestMatch } from "#search";
import { choose, on, state } from "#state";

const chart = byId("chart");
const search = byId("search");

// Where the reader was before something was chosen.
let departure = null;

export function startNavigation() {
  on("choice", follow);
  byId("back").onclick = leave;
  document.onkeydown = (event) => {
    const command = !event.ctrlKey && !event.metaKey && !event.altKey && commandFor(event);
    if (!command) return;
    event.preventDefault();
    command();
  };
}

// Brings the chart and the details into sight.
function follow() {
  if (!state.node) {
    departure = null;
    return;
  }
  const focused = document.activeElement;
  if (!departure || focused.closest("#summary, #waves, #actions")) departure = { top: scrollY, focused };
  const details = byId("details");
  const coversPage = getComputedStyle(details).position === "fixed";
  byId("workbench").scrollIntoView({ block: coversPage ? "start" : "nearest" });
  chart.focus({ preventScroll: true });
}

function leave() {
  const from = departure;
  choose();
  if (!from) return;
  (from.focused.isConnected && from.focused !== search ? from.focused : chart).focus({ preventScroll: true });
  scrollTo({ top: from.top });
}

function stepNode(by) {
  const nodes = shownNodes();
  choose({ node: nodes[Math.max(0, Math.min(nodes.length - 1, nodes.indexOf(state.node) + by))] });
}

function stepAction(by) {
  const node = state.node ?? shownNodes()[0];
  if (node) choose({ node, action: node.actions[Math.min(node.actions.length - 1, node.actions.indexOf(state.action) + by)] });
}

const chartKeys = {
  ArrowDown: () => stepNode(1),
  ArrowUp: () => stepNode(-1),
  PageDown: () => stepNode(10),
  PageUp: () => stepNode(-10),
  End: () => stepNode(Infinity),
  Home: () => stepNode(-Infinity),
  ArrowRight: () => stepAction(1),
  ArrowLeft: () => stepAction(-1),
};

const pageKeys = {
  "/": () => {
    search.focus();
    search.select();
  },
  "+": () => zoomBy(2),
  "=": () => zoomBy(2),
  "-": () => zoomBy(0.5),
  0: () => setZoom(1),
  Escape: () => (state.action || state.vm ? choose({ node: state.node }) : leave()),
};

function commandFor({ key, target }) {
  if (target === search) return key === "Enter" && chooseBestMatch;
  return pageKeys[key] ?? (target === chart && chartKeys[key]);
}
