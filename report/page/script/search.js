// The search and the filter.

import { byId } from "#dom";
import { actions, nodes, vms } from "#plan";
import { choose, matches, narrow, on, state } from "#state";

const search = byId("search");
const filter = byId("filter");
const typed = () => search.value.trim().toLowerCase();

export function startSearch() {
  const start = (change) => {
    choose();
    narrow(change);
  };
  search.oninput = () => start({ query: typed() });
  filter.onchange = () => start({ query: "", filter: filter.value });
  on("narrowing", () => {
    filter.value = state.filter;
    if (typed() !== state.query) search.value = state.query;
  });
  narrow({ filter: nodes.length <= 30 || !actions.length ? "all" : "changed" });
}

// Chooses what has exactly the name that was typed, or else the first whose name contains it.
export function chooseBestMatch() {
  const text = search.value.trim();
  for (const test of [(name) => name === text, (name) => name?.toLowerCase() === state.query, matches]) {
    const node = nodes.find(({ name }) => test(name));
    const vm = vms.find(({ name, copy }) => test(name) || test(copy));
    if (node || vm) return choose(node ? { node } : { vm });
  }
}
