// Which nodes the chart shows. A node has a line for each of its actions that overlap.

import { noHost, rows } from "#plan";
import { matches, state, vmMatches } from "#state";

export const lineHeight = 34; // --line in the style sheet

const filters = {
  all: (node) => node !== noHost || node.actions.length > 0,
  changed: (node) => node.actions.length > 0 || node.overloaded,
  overloaded: (node) => node.overloaded,
  chain: (node) => node.actions.some(({ critical }) => critical),
};

const found = (node) =>
  (node !== noHost && matches(node.name)) || node.vms.some(vmMatches) || node.actions.some(({ vm }) => vmMatches(vm));

export class Lines {
  all = [];
  #firsts = new Map();

  // The chosen node is shown whatever the search and the filter say.
  constructor() {
    const wanted = state.query ? found : filters[state.filter];
    this.nodes = rows.filter((node) => wanted(node) || node === state.node);
    for (const node of this.nodes) {
      this.#firsts.set(node, this.all.length);
      for (const [depth, lane] of lanesOf(node).entries()) this.all.push({ node, lane, depth });
    }
  }

  has(node) {
    return this.#firsts.has(node);
  }

  // Returns the line of an action on a node, or else the node's first.
  placeOf(node, action) {
    const depth = lanesOf(node).findIndex((lane) => lane.includes(action));
    return this.#firsts.get(node) + Math.max(0, depth);
  }
}

// Gives each action of a node the first lane that is free.
function lanesOf(node) {
  if (node.lanes) return node.lanes;
  const lanes = [[]];
  const isTaken = (last, { start }) => last && Math.max(last.end, last.start + 0.5) > start;
  let free = 0; // at one start, the lanes before it are known to be taken
  node.actions.forEach((action, i) => {
    if (action.start !== node.actions[i - 1]?.start) free = 0;
    while (isTaken(lanes[free]?.at(-1), action)) free++;
    lanes[free] ??= [];
    lanes[free].push(action);
  });
  node.lanes = lanes;
  return lanes;
}
