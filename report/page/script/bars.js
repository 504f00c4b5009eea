// One line of the chart: a node's name and loads, and a bar for each action in sight.
//
// The view has the scale, the resources that have a column, the track's width in pixels, and the
// shares of the track, left and right, that are in sight.

import { element, fraction } from "#dom";
import { change, gauge } from "#gauge";
import { lineHeight } from "#lines";
import { after, noHost, stateOf } from "#plan";
import { actionMatches, choose, state } from "#state";
import { number, percent, when } from "#words";

// A node with many lines repeats its name, so that it is never far out of sight.
const namedEvery = 10;
const leastLabelled = 28; // pixels of a bar

export function drawLine({ node, lane, depth }, place, view) {
  const lead = element("div", "lead", depth % namedEvery ? "" : drawName(node));
  if (!depth && node !== noHost && view.columns.length) {
    lead.append(element("div", "guests", change(node.running.map(number))));
    lead.append(...view.columns.map(({ index }) => drawLoad(node.loads[index])));
  }
  const line = element("div", "line", lead, element("div", "track", ...drawBars(node, lane, view)));
  line.classList.toggle("first", !depth);
  line.classList.toggle("chosen", node === state.node);
  line.style.top = `${place * lineHeight}px`;
  line.onclick = ({ target }) => choose({ node, action: target.planAction });
  return line;
}

function drawName(node) {
  const overload = node.over[after] ? "overloaded" : node.overMidway ? "overloaded midway" : "was overloaded";
  const note = [node.overloaded && overload, stateOf(node)].filter(Boolean).join(", ");
  const name = element("div", node.overloaded ? "name over" : "name", element("span", "", node.name), element("small", "", note));
  name.title = node.name;
  return name;
}

function drawLoad(load) {
  const hasNone = !load.capacity && !load.used.some(Boolean);
  return element("div", "load", hasNone ? "" : gauge(load, change(load.shares.map(percent), load.over)));
}

function* drawBars(node, lane, view) {
  const drawnTo = { bar: -Infinity, diamond: -Infinity };
  for (const action of lane) {
    const [left, right] = [view.scale.place(action.start), view.scale.place(action.end)];
    if (right < view.left || left > view.right) continue;
    // Of the bars that share a pixel, one is enough, and so of the diamonds.
    const form = left === right ? "diamond" : "bar";
    if ((right - drawnTo[form]) * view.width < 1 && action !== state.action && !action.critical) continue;
    drawnTo[form] = right;

    // A bar starts no further out than the edge of the view, so that its label stays in sight.
    const from = Math.max(left, view.left);
    const bar = drawBar(node, action, (right - from) * view.width >= leastLabelled);
    bar.style.left = fraction(from);
    if (form === "bar") bar.style.width = `calc(${fraction(right - from)} - 2px)`;
    yield bar;
  }
}

function drawBar(node, action, labelled) {
  const [source, destination] = action.nodes;
  const leaving = destination !== undefined && node === source;
  const instant = action.start === action.end;
  const bar = element("div", `bar ${action.family}`, labelled ? labelOf(action, leaving) : "");
  const marks = { leaving, instant, critical: action.critical, "under-way": action.underWay };
  for (const [name, holds] of Object.entries(marks)) bar.classList.toggle(name, Boolean(holds));
  bar.classList.toggle("chosen", action === state.action);
  bar.classList.toggle("faded", !isOfInterest(action));
  return Object.assign(bar, { title: `${action.text}, ${when(action)}`, planAction: action });
}

function labelOf({ vm, kind, nodes: [source, destination] }, leaving) {
  if (!destination) return vm ? `${vm.name}: ${kind.replace("VM ", "")}` : kind.replace(/node | step/, "");
  return leaving ? `${vm.name} → ${destination.shortName}` : `${vm.name} ← ${source.shortName}`;
}

function isOfInterest(action) {
  const { action: chosen, vm } = state;
  if (chosen) return action === chosen || action.waits.includes(chosen) || action.holdsUp.includes(chosen);
  return vm ? action.vm === vm : actionMatches(action);
}
