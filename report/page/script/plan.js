// The plan as data.go describes it, with references in place of places in lists.

import { byId } from "#dom";
import { amount } from "#words";

const data = JSON.parse(byId("data").textContent);
export const { length, ordered, asked = [], changes = [], unresolved = [] } = data;
export const { resources = [], nodes = [], vms = [], actions = [], waves = [] } = data;

// The indexes of the two values in a pair.
export const before = 0;
export const after = 1;
export const moments = [before, after];

// This row is for the VMs that have no host, and their actions.
export const noHost = { name: "No host", online: [true, true] };
export const rows = [...nodes, noHost];

for (const node of rows) {
  Object.assign(node, { actions: [], vms: [], loads: node.loads ?? [] });
  node.loads.forEach((load, i) => {
    load.resource = resources[i];
    load.shares = load.used.map((used) => used / load.capacity || 0);
    load.over = load.shares.map((share) => share > 1 && !load.resource.measured);
    load.peakShare = load.peak / load.capacity || 0;
    load.overMidway = load.peakShare > 1 && !load.resource.measured;
  });
  node.over = moments.map((moment) => node.loads.some((load) => load.over[moment]));
  node.overMidway = node.loads.some((load) => load.overMidway);
  node.overloaded = node.overMidway || node.over.includes(true);
}

for (const vm of vms) {
  Object.assign(vm, { actions: [], hosts: vm.hosts.map((place) => nodes[place] ?? noHost) });
  for (const host of new Set(vm.hosts)) host.vms.push(vm);
}

// An action has the number by which `reseat apply` knows it.
for (const [number, action] of actions.entries()) Object.assign(action, { number, holdsUp: [] });
for (const action of actions) {
  action.vm = vms[action.vm];
  action.nodes = action.nodes?.map((place) => nodes[place]) ?? [noHost];
  action.waits = action.waits?.map((place) => actions[place]) ?? [];
  for (const earlier of action.waits) earlier.holdsUp.push(action);
}

export const inOrder = actions.toSorted((a, b) => a.start - b.start || a.end - b.end);
for (const action of inOrder) {
  action.vm?.actions.push(action);
  for (const node of action.nodes) node.actions.push(action);
}

export const chain = (data.chain ?? []).map(({ action, synced }) => Object.assign(actions[action], { critical: true, synced }));

waves.forEach((wave, i) => {
  wave.number = i + 1;
  wave.moves = actions.slice(wave.first, wave.maintenance);
  wave.maintenances = actions.slice(wave.maintenance, wave.end);
  for (const action of actions.slice(wave.first, wave.end)) action.wave = wave;
  wave.until = waves[i + 1]?.start ?? length;
  wave.emptied = wave.maintenances[0]?.start ?? wave.until;
});

// The resources that matter most come first: a usage, which a plan has only if it goes by it, then
// those whose loads change, and of those the fullest.
for (const [index, resource] of resources.entries()) {
  const highest = nodes.reduce((most, { loads }) => Math.max(most, loads[index].peakShare, ...loads[index].shares), 0);
  const varies = nodes.some(({ loads }) => loads[index].used[before] !== loads[index].used[after]);
  Object.assign(resource, { index, highest, varies });
}
export const ranked = resources.toSorted(
  (a, b) => (b.measured ?? 0) - (a.measured ?? 0) || b.varies - a.varies || b.highest - a.highest,
);

// Words a VM's size, such as "4 cpu, 8 GiB mem".
export function sizeOf(vm) {
  const taken = resources.filter(({ index, measured }) => vm.size[index] && !measured);
  const parts = taken.map((resource) => `${amount(resource, vm.size[resource.index])} ${resource.name}`);
  if (vm.disk) parts.push(`${amount({ scale: 1, bytes: true }, vm.disk)} local disk`);
  return parts.join(", ");
}

export function reasonFor({ why = "", vm, kind }) {
  return vm?.restarts && kind === "migration" ? `${why}${why && "; "}the move restarts it` : why;
}

// Words a node's state, such as "cordoned" or "goes off". It is empty for one that is simply on.
export function stateOf({ note, online }) {
  if (online[before] === online[after]) return note ?? (online[before] ? "" : "off");
  const change = online[before] ? "goes off" : "comes on";
  return note ? `${note}, ${change}` : change;
}

// Where room is short, a host goes by its name up to the first dot, if that tells them all apart.
const hostOf = ({ name }) => name.split(".")[0];
const distinct = new Set(rows.map(hostOf)).size === rows.length;
for (const node of rows) node.shortName = (distinct && hostOf(node)) || node.name;
