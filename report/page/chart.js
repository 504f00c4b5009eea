// The Gantt chart. A node has a line for each of its actions that overlap, and only the lines in sight exist.

const lineHeight = 30; // --line in the style sheet
const chart = byId("chart");
const duration = Math.max(1, length);
const percent = (time) => `${(100 * time) / duration}%`;

// The chart has room for three resources: the fullest. The panel shows them all.
const peaks = resources.map((_, i) => nodes.reduce((peak, { loads }) => Math.max(peak, loads[i] ? share(loads[i], 0) : 0), 0));
const columns = [...resources.keys()].sort((a, b) => peaks[b] - peaks[a]).slice(0, 3).sort((a, b) => a - b);

let shownNodes = [];
let lines = [];
const firstLines = new Map();

// Gives each action of a node the first lane that is free.
function lanesOf(node) {
  if (node.lanes) return node.lanes;
  const lanes = [];
  let free = 0; // at one start, the lanes before it are known to be taken
  node.actions.forEach((action, i) => {
    if (action.start !== node.actions[i - 1]?.start) free = 0;
    while (lanes[free] && Math.max(lanes[free].at(-1).end, lanes[free].at(-1).start + 0.5) > action.start) free++;
    (lanes[free] ??= []).push(action);
  });
  return (node.lanes = lanes.length ? lanes : [[]]);
}

function showNodes(list) {
  shownNodes = list;
  lines = [];
  firstLines.clear();
  for (const node of list) {
    firstLines.set(node, lines.length);
    lanesOf(node).forEach((lane, i) => lines.push({ node, lane, first: i === 0 }));
  }
  byId("sheet").style.height = `${lines.length * lineHeight}px`;
  byId("empty").hidden = list.length > 0 || !state.query;
  chart.scrollTop = 0;
}

const lineOf = (node, action) => firstLines.get(node) + Math.max(0, lanesOf(node).findIndex((lane) => lane.includes(action)));

function reveal(node, action) {
  const top = lineOf(node, action) * lineHeight;
  const room = chart.clientHeight - byId("heading").offsetHeight;
  const margin = Math.min(2 * lineHeight, room / 4);
  chart.scrollTop = Math.min(top - margin, Math.max(chart.scrollTop, top + lineHeight + margin - room));
}

function drawHeading() {
  const longest = nodes.reduce((most, node) => Math.max(most, node.name.length + 0.7 * powerNote(node).length), 0);
  chart.style.setProperty("--name", `${Math.min(260, Math.max(96, 38 + 8.5 * longest))}px`);
  chart.style.setProperty("--loads", columns.length);
  const track = element("div", "track");
  const loads = columns.map((i) => element("div", "load", resources[i]));
  byId("heading").replaceChildren(element("div", "name", "Node"), element("div", "guests", "VMs"), ...loads, track);

  const least = Math.max(1, (duration * 64) / track.offsetWidth);
  const step = [1, 2, 5, 10].map((digit) => digit * 10 ** Math.floor(Math.log10(least))).find((size) => size >= least);
  chart.style.setProperty("--tick", percent(step));
  for (let time = 0; time <= duration; time += step) {
    track.appendChild(element("span", "tick", `${format(time)} s`)).style.left = percent(time);
  }
}

function drawChart() {
  const from = Math.max(0, Math.floor(chart.scrollTop / lineHeight) - 8);
  const to = from + Math.ceil(chart.clientHeight / lineHeight) + 16;
  const related = state.action && new Set([state.action, ...state.action.waits, ...state.action.unblocks]);
  byId("lines").replaceChildren(...lines.slice(from, to).map((line, i) => drawLine(line, from + i, related)));
  drawLinks();
}

function drawLine({ node, lane, first }, place, related) {
  // A node with many lines repeats its name, so that it is never far out of sight.
  const named = (place - firstLines.get(node)) % 16 === 0;
  const name = element("div", "name", ...(named ? [node.name, element("small", "", powerNote(node))] : []));
  name.title = node.name;
  const guests = element("div", "guests", first && !node.nowhere ? change(node.running.map(format)) : "");
  const loads = columns.map((i) => element("div", "load", first && !node.nowhere ? drawLoad(node.loads[i]) : ""));
  const track = element("div", "track");
  const drawnTo = { bar: -Infinity, diamond: -Infinity };
  for (const action of lane) {
    // Of the bars that share a pixel, one is enough, and so of the diamonds.
    const shape = action.start === action.end ? "diamond" : "bar";
    if (action.end - drawnTo[shape] < duration / 2000 && !related?.has(action)) continue;
    drawnTo[shape] = action.end;
    track.append(drawBar(node, action, related));
  }
  const line = element("div", "line", name, guests, ...loads, track);
  line.classList.toggle("first", first);
  line.classList.toggle("chosen", node === state.node);
  line.style.top = `${place * lineHeight}px`;
  line.onclick = (event) => choose(node, event.target.planAction);
  return line;
}

function drawLoad(load) {
  const show = (moment) => (load.capacity ? `${Math.round(100 * share(load, moment))}%` : `${format(load.used[moment])}/0`);
  return gauge(load, loadChange(load, show));
}

function drawBar(node, action, related) {
  const [source, destination] = action.nodes;
  const leaving = destination !== undefined && node === source;
  const other = !destination ? "" : leaving ? ` → ${destination.name}` : ` ← ${source.name}`;
  const instant = action.start === action.end;
  const bar = element("div", `bar ${action.family}`, instant ? "" : action.label + other);
  bar.classList.toggle("leaving", leaving);
  bar.classList.toggle("instant", instant);
  bar.classList.toggle("chosen", action === state.action);
  bar.classList.toggle("faded", related ? !related.has(action) : !matches(node.name) && !matches(action.label));
  bar.style.left = percent(action.start);
  if (!instant) bar.style.width = `calc(${percent(action.end - action.start)} - 2px)`;
  bar.title = `${action.text}, ${span(action)}`;
  bar.planAction = action;
  return bar;
}

// Joins the chosen action to those that it waits for and that wait for it, on a node that they share if there is one.
function drawLinks() {
  const links = byId("links");
  links.replaceChildren();
  if (!state.action) return;
  const track = byId("heading").lastChild;
  const x = (time) => track.offsetLeft + (track.offsetWidth * time) / duration;
  const add = (tag, attributes) => {
    const shape = links.appendChild(document.createElementNS(links.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  };
  const join = (earlier, later) => {
    const shared = earlier.nodes.find((node) => later.nodes.includes(node));
    const [y1, y2] = [earlier, later].map((action) => (lineOf(shared ?? action.nodes[0], action) + 0.5) * lineHeight);
    if (Number.isNaN(y1 + y2)) return; // the search hides one of them
    const [x1, x2] = [x(earlier.end) - 2, x(later.start)];
    add("path", { d: `M${x1} ${y1} C${x1 + 18} ${y1} ${x2 - 18} ${y2} ${x2} ${y2}` });
    add("circle", { cx: x2, cy: y2, r: 3 });
  };
  for (const earlier of state.action.waits.slice(0, listed)) join(earlier, state.action);
  for (const later of state.action.unblocks.slice(0, listed)) join(state.action, later);
}

