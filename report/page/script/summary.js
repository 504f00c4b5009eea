// The top of the page: the figures, what was asked, what stays broken, and the overloads.

import { button, byId, element, fillFirst, find, term } from "#dom";
import { change } from "#gauge";
import { actions, after, asked, before, changes, length, moments, nodes, resources, unresolved, vms, waves } from "#plan";
import { choose, narrow } from "#state";
import { amount, duration, number, percent, roughly } from "#words";

const listed = 5;
const nodesThat = (test) => nodes.filter(test).length;

export function drawSummary() {
  drawFigures();
  const sentence = (text) => element("li", "", text);
  fillFirst(find("#asked ul"), asked, listed, sentence);
  if (changes.length) fillFirst(find("#changes ul"), changes, listed, sentence);
  fillFirst(find("#unresolved ul"), unresolved, listed, sentence);
  byId("unresolved").classList.toggle("alarming", unresolved.length > 0);
  drawOverloads();
}

function drawFigures() {
  const add = (name, ...value) => byId("figures").append(term(name, ...value));
  const moved = vms.filter((vm) => vm.copy || vm.actions.some(({ kind }) => kind === "migration"));
  const restarted = moved.filter((vm) => vm.restarts || vm.copy);
  const memory = resources.find(({ name, bytes }) => name === "mem" && bytes);
  const copied = memory && moved.reduce((sum, vm) => sum + vm.size[memory.index], 0);

  add("Actions", number(actions.length));
  add("VMs moved", number(moved.length), ...(copied ? [" ", element("small", "", `${amount(memory, copied)} mem`)] : []));
  if (restarted.length) add("Restarted", number(restarted.length));
  if (waves.length) add("Waves", number(waves.filter(({ maintenances }) => maintenances.length).length));
  add("Length", roughly(length));
  add("Nodes online", change(moments.map((moment) => number(nodesThat((node) => node.online[moment])))));
  add("Overloaded", overloadFigure());
}

function overloadFigure() {
  const counts = moments.map((moment) => nodesThat((node) => node.over[moment]));
  const midway = nodesThat((node) => node.overMidway);
  const figure = change(counts.map(number), counts.map(Boolean));
  if (midway) figure.append(element("span", "over", `, ${number(midway)} midway`));
  return nodes.some((node) => node.overloaded) ? button("link", showOverloaded, figure) : figure;
}

function showOverloaded() {
  narrow({ query: "", filter: "overloaded" });
  choose();
  byId("timeline").scrollIntoView();
}

// Those that the plan overloads come first, and then those that it leaves so.
function drawOverloads() {
  const gravity = (node) => 2 * node.overMidway + node.over[after];
  const overloaded = nodes.filter((node) => node.overloaded).sort((a, b) => gravity(b) - gravity(a));
  const entry = (node) => {
    const name = button("link", () => choose({ node }), node.name);
    return element("li", "", name, ": ", node.loads.flatMap(describeOverload).join("; "));
  };
  const alarming = overloaded.some(gravity);
  const comfort = overloaded.length
    ? "The plan ends each of these overloads, and causes none"
    : "None, at any instant of the plan";
  const proviso = changes.length ? ", if the cluster were still as it was." : ".";
  if (!alarming) byId("overloads").append(element("p", "muted", comfort, proviso));
  byId("overloads").append(fillFirst(element("ul"), overloaded, listed, entry));
  byId("overloads").classList.toggle("alarming", alarming);
}

function describeOverload({ resource, shares, over, overMidway, peakShare, peakTime }) {
  if (!overMidway && !over.includes(true)) return [];
  const midway = overMidway ? ` ${percent(peakShare)} at ${duration(peakTime)},` : "";
  return [`${resource.name} ${percent(shares[before])} before,${midway} ${percent(shares[after])} after`];
}
