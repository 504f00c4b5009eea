// The figures at the top, the search, and what the keyboard and the pointer do.

const search = byId("search");
const showAll = byId("all");

function drawFigures() {
  const count = (test) => nodes.filter((node) => !node.nowhere && test(node)).length;
  const overloaded = [0, 1].map((moment) => count((node) => node.loads.some((load) => isOver(load, moment))));
  const figure = (name, ...value) => element("div", "", element("dt", "", name), element("dd", "", ...value));
  byId("figures").prepend(
    figure("Actions", format(actions.length)),
    figure("Length", `${format(length)} s`),
    figure("Nodes online", change([0, 1].map((moment) => format(count((node) => node.online[moment]))))),
    figure("Overloaded", change(overloaded.map(format), overloaded)),
  );
}

function filter() {
  state.query = search.value.trim().toLowerCase();
  const found = (node) => matches(node.name) || node.actions.some(({ label }) => matches(label)) || node.staying.some(matches);
  showNodes(nodes.filter(state.query ? found : (node) => showAll.checked || node.actions.length));
  byId("shown").value = `${format(shownNodes.filter((node) => !node.nowhere).length)} of ${format(nodeCount)} nodes`;
}

function choose(node = null, action = null) {
  if (node && !firstLines.has(node)) {
    search.value = "";
    filter();
  }
  Object.assign(state, { node, action });
  if (node) {
    reveal(node, action);
    chart.focus({ preventScroll: true });
  }
  drawChart();
  drawPanel();
}

function stepNode(by) {
  const place = shownNodes.indexOf(state.node) + by;
  choose(shownNodes[Math.max(0, Math.min(shownNodes.length - 1, place))]);
}

function stepAction(by) {
  const node = state.node ?? shownNodes[0];
  if (node) choose(node, node.actions[Math.min(node.actions.length - 1, node.actions.indexOf(state.action) + by)]);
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

function chooseFirstMatch() {
  const [node] = shownNodes;
  if (node) choose(node, matches(node.name) ? null : node.actions.find(({ label }) => matches(label)));
}

function commandFor({ key, target }) {
  if (target === search) return key === "Enter" || key === "ArrowDown" ? chooseFirstMatch : null;
  if (key === "/") return () => (search.focus(), search.select());
  if (key === "Escape") return () => choose(state.action && state.node);
  return target === chart || target === document.body ? chartKeys[key] : null;
}

document.onkeydown = (event) => {
  const command = !event.ctrlKey && !event.metaKey && !event.altKey && commandFor(event);
  if (!command) return;
  event.preventDefault();
  command();
};
search.oninput = showAll.onchange = () => {
  filter();
  choose();
};
chart.onscroll = drawChart;
window.onresize = () => {
  drawHeading();
  drawChart();
};

showAll.checked = nodeCount <= 30 || !actions.length;
drawFigures();
filter();
drawHeading();
choose();
