// The Gantt chart: its layout, zoom and scrolling. Only what is in sight is drawn.

import { drawBackdrop, drawHeading } from "#axis";
import { drawLine } from "#bars";
import { byId, fill } from "#dom";
import { Lines, lineHeight } from "#lines";
import { actions, nodes, noHost, ranked, rows, waves } from "#plan";
import { Scale } from "#scale";
import { on, state } from "#state";
import { count, number } from "#words";

// Widths in pixels. Those of the columns are also in the style sheet.
const widths = { guests: 64, load: 116, margin: 16, leastTrack: 340, mostTrack: 4e6, mostSecond: 120, paper: 700 };
const printableLines = 24;

const chart = byId("chart");
const scales = { even: new Scale(false), shortened: new Scale(true) };
const layout = { scale: scales.even, zoom: 1, columns: [], lead: 0, visible: 0 };
let lines;

export const shownNodes = () => lines.nodes;
const trackWidth = () => layout.visible * layout.zoom;

export function startChart() {
  byId("shortening").hidden = scales.shortened.total > 0.8 * scales.even.total;
  byId("shorten").checked = scales.shortened.total < 0.5 * scales.even.total;
  byId("key-leaving").hidden = !actions.some((action) => action.nodes.length > 1);
  byId("key-under-way").hidden = !actions.some((action) => action.underWay);
  byId("key-chain").hidden = !actions.length;
  chart.classList.toggle("has-waves", waves.length > 0);

  byId("shorten").onchange = () => setZoom(1);
  byId("zoom-in").onclick = () => zoomBy(2);
  byId("zoom-out").onclick = () => zoomBy(0.5);
  byId("zoom-fit").onclick = () => setZoom(1);
  chart.onscroll = draw;
  addEventListener("resize", () => setZoom(layout.zoom));

  on("narrowing", showLines);
  on("choice", reveal);
}

function showLines() {
  lines = new Lines();
  byId("shown").value = `${number(lines.nodes.filter((node) => node !== noHost).length)} of ${count(nodes.length, "node")}`;
  byId("sheet").style.height = `${lines.all.length * lineHeight}px`;
  byId("timeline").classList.toggle("too-long", lines.all.length > printableLines);
  byId("empty").hidden = lines.all.length > 0;
  byId("empty").textContent = state.query ? "No node or VM has such a name." : "There is no such node.";
  chart.scrollTop = 0;
  setZoom(state.printing ? 1 : layout.zoom);
}

const longestName = rows.reduce((longest, { name }) => (name.length > longest.length ? name : longest), "");

// Names get the room that they need, and the loads what the track can spare.
function arrange() {
  const whole = (state.printing ? widths.paper : chart.clientWidth) - widths.margin;
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), {
    font: `500 13px ${getComputedStyle(chart).fontFamily}`,
  });
  const name = Math.ceil(
    Math.min(0.42 * whole, Math.max(whole < 500 ? 88 : 124, 1.05 * ruler.measureText(longestName).width + 24)),
  );
  const spare = Math.floor((whole - name - widths.guests - widths.leastTrack) / widths.load);
  layout.columns = ranked.filter(({ highest }) => highest > 0).slice(0, Math.max(0, Math.min(2, spare)));
  layout.lead = name + (layout.columns.length && widths.guests + layout.columns.length * widths.load);
  layout.visible = Math.max(1, whole - layout.lead);
  layout.scale = byId("shorten").checked ? scales.shortened : scales.even;
  byId("key-shortened").hidden = !byId("shorten").checked;
  chart.style.setProperty("--name", `${name}px`);
  chart.style.setProperty("--lead", `${layout.lead}px`);
}

// Zooms, and keeps a share of the track in the middle of the view.
export function setZoom(zoom, middle = (chart.scrollLeft + layout.visible / 2) / trackWidth()) {
  arrange();
  const most = Math.max(1, Math.min(widths.mostTrack, widths.mostSecond * layout.scale.total) / layout.visible);
  layout.zoom = Math.min(most, Math.max(1, zoom));
  byId("zoom-in").disabled = layout.zoom >= most;
  byId("zoom-out").disabled = layout.zoom <= 1;
  chart.style.setProperty("--track", `${trackWidth()}px`);
  chart.scrollLeft = middle * trackWidth() - layout.visible / 2;
  draw();
}

// Zooms on the chosen action if there is one, and else keeps the left edge.
export function zoomBy(factor) {
  const { action } = state;
  const left = chart.scrollLeft / trackWidth();
  setZoom(layout.zoom * factor, action ? layout.scale.place(action.start) : left + 0.5 / (layout.zoom * factor));
}

export function showStretch(from, until) {
  const [left, right] = [layout.scale.place(from), layout.scale.place(until)];
  setZoom(1 / (right - left), (left + right) / 2);
}

// Scrolls to what is chosen.
function reveal() {
  const { node, action } = state;
  if (node && !lines.has(node)) showLines();
  if (node) {
    const top = lines.placeOf(node, action ?? state.vm?.actions[0]) * lineHeight;
    const room = chart.clientHeight - byId("heading").offsetHeight;
    const margin = Math.min(2 * lineHeight, (room - lineHeight) / 2);
    chart.scrollTop = Math.min(top - margin, Math.max(chart.scrollTop, top + lineHeight + margin - room));
  }
  if (action) {
    const [left, right] = [action.start, action.end].map((time) => layout.scale.place(time) * trackWidth());
    if (right < chart.scrollLeft || left > chart.scrollLeft + layout.visible) chart.scrollLeft = left - layout.visible / 4;
  }
  draw();
}

function draw() {
  const width = trackWidth();
  const view = {
    ...layout,
    width,
    left: chart.scrollLeft / width,
    right: (chart.scrollLeft + layout.visible + widths.margin) / width,
  };
  const spare = 8; // lines on either side, which a quick scroll would show blank
  const first = state.printing ? 0 : Math.max(0, Math.floor(chart.scrollTop / lineHeight) - spare);
  const many = state.printing ? printableLines : Math.ceil(chart.clientHeight / lineHeight) + 2 * spare;
  const drawn = lines.all.slice(first, first + many).map((line, i) => drawLine(line, first + i, view));
  fill(byId("lines"), drawn);
  drawHeading(view);
  drawBackdrop(view, lines);
}
