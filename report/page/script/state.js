// What the reader has chosen and searched for. The parts of the page follow it, and never each other.

export const state = { node: null, action: null, vm: null, query: "", filter: "changed", printing: false };

const events = new EventTarget();
export const on = (event, listener) => events.addEventListener(event, listener);

// Chooses a node, and perhaps an action or a VM on it. With no argument, it chooses nothing.
export function choose({ action = null, vm = null, node = action?.nodes[0] ?? vm?.hosts[0] ?? null } = {}) {
  Object.assign(state, { node, action, vm });
  events.dispatchEvent(new Event("choice"));
}

// Sets the query, the filter or printing, which say what rows are shown.
export function narrow(change) {
  Object.assign(state, change);
  events.dispatchEvent(new Event("narrowing"));
}

export const matches = (name) => name?.toLowerCase().includes(state.query) ?? false;
export const vmMatches = (vm) => matches(vm?.name) || matches(vm?.copy);
export const actionMatches = ({ vm, nodes }) => vmMatches(vm) || nodes.some(({ name }) => matches(name));
