// The details beside the chart: the chosen action, VM or node, or else what sets the plan's length.

import { button, byId, element, fillFirst } from "#dom";
import { change, gauge } from "#gauge";
import { after, before, chain, moments, noHost, ordered, reasonFor, sizeOf, stateOf } from "#plan";
import { choose, state } from "#state";
import { amount, capitalised, duration, percent, when } from "#words";

const listed = 30; // entries of a list, until the reader asks for the rest

export function drawPanel() {
  const { node, action, vm } = state;
  const parts = action ? describeAction(action) : vm ? describeVM(vm) : node ? describeNode(node) : describeChain();
  byId("panel").replaceChildren(...parts);
  byId("panel").scrollTop = 0;
  byId("details").classList.toggle("open", node !== null);
}

const title = (text) => element("h3", "", text);
const heading = (text) => element("h4", "", text);
const remark = (...parts) => element("p", "muted", ...parts);

function describeChain() {
  if (!chain.length) return [title("Nothing to do"), remark("The plan has no action.")];
  const entry = (action) => actionEntry(action, action.synced ? "timed instead to switch over with the one above" : "");
  return [
    title("What sets the length"),
    remark("This chain leads to the action that ends last. Each starts as the one above it ends."),
    fillFirst(element("ul"), chain, listed, entry),
  ];
}

function describeAction(action) {
  const { vm, wave, start, end, underWay } = action;
  const why = reasonFor(action);
  const takes = start === end ? "" : underWay ? ", already under way" : `, takes ${duration(end - start)}`;
  const parts = [title(capitalised(action.text)), remark(when(action), takes, wave ? `, in wave ${wave.number}` : "")];
  if (vm) parts.push(remark(vmLink(vm), vm.size ? `: ${sizeOf(vm)}` : ""));
  parts.push(heading("Why"), why ? element("p", "why", why) : remark("The plan does not say."));
  parts.push(
    ...actionList("Waits for", action.waits, waitsOfWave(action)),
    ...actionList("Holds up", action.holdsUp, heldByWave(action)),
  );
  if (!ordered)
    parts.push(
      element("p", "muted note", "The plan lists no dependencies. These follow from states and capacities, not from rules."),
    );
  return [...parts, ...action.nodes.flatMap((node) => describeLoads(node, `Load on ${node.name}`))];
}

function waitsOfWave(action) {
  const { wave } = action;
  if (wave?.maintenances.includes(action) && wave.moves.length) return `Every move of wave ${wave.number}.`;
  return wave?.number > 1 ? `The end of wave ${wave.number - 1}.` : "";
}

function heldByWave(action) {
  const { wave } = action;
  if (wave?.maintenances.includes(action)) return "Every later wave.";
  return wave?.maintenances.length ? `The maintenance of wave ${wave.number}.` : "";
}

function describeVM(vm) {
  const [first, last] = moments.map((moment) => whereabouts(vm, moment));
  const course =
    first === last ? `It is ${first}${vm.actions.length ? " before and after" : ""}.` : `It is ${first}, and ends ${last}.`;
  const copy = vm.copy ? ` It is re-instantiated, as ${vm.copy}.` : "";
  return [title(vm.name), element("p", "", course, copy), remark(sizeOf(vm)), ...actionList("Actions", vm.actions)];
}

function whereabouts({ states, hosts }, moment) {
  const unplaced = { ready: "not running", killed: moment === before ? "yet to be created" : "removed" };
  const condition = states?.[moment] ?? "running";
  return unplaced[condition] ?? `${condition} on ${hosts[moment].name}`;
}

function describeNode(node) {
  const parts = [
    title(node.name),
    remark(stateOf(node)),
    ...describeLoads(node, "Load before and after"),
    ...actionList("Actions", node.actions),
  ];
  const staying = node.vms.filter(({ hosts }) => hosts[before] === hosts[after]);
  if (!staying.length) return parts;
  const list = fillFirst(element("ul", "inline"), staying, 10 * listed, (vm) => element("li", "", vmLink(vm)));
  return [...parts, heading(node === noHost ? "VMs that do not run" : "VMs that stay"), list];
}

const vmLink = (vm) => button("link", () => choose({ vm }), vm.name);

function describeLoads(node, text) {
  const loads = node.loads.filter(({ capacity, used }) => capacity || used.some(Boolean));
  return loads.length ? [heading(text), ...loads.flatMap(describeLoad)] : [];
}

function describeLoad(load) {
  const { resource, used, capacity, peak, peakTime, over, overMidway } = load;
  const words = (value) => amount(resource, value);
  const meters = gauge(
    load,
    element("span", "", resource.name),
    element("small", "", change(used.map(words), over), ` of ${words(capacity)}`),
  );
  const excess = (value, time) =>
    element("p", "over", `${percent(value / capacity)} ${time}: ${words(value - capacity)} too much`);
  const excesses = [
    over[before] && excess(used[before], "before"),
    overMidway && excess(peak, `at ${duration(peakTime)}`),
    over[after] && excess(used[after], "after"),
  ];
  return [meters, ...excesses.filter(Boolean)];
}

// Lists actions under a heading, after a sentence for those that are too many to name.
function actionList(text, list, others = "") {
  const sentence = others || (list.length ? "" : "None.");
  return [heading(text), remark(sentence), fillFirst(element("ul"), list, listed, (action) => actionEntry(action))];
}

function actionEntry(action, note = "") {
  const open = () => choose({ action, node: action.nodes.includes(state.node) ? state.node : action.nodes[0] });
  const times = element("small", "", when(action), note && `, ${note}`);
  return element("li", "", button(`entry ${action.family}`, open, element("span", "", action.text), times));
}
