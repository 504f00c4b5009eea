// Paper gets the whole plan, whatever the reader has searched for or left folded.

import { asked, changes } from "#plan";
import { choose, narrow, state } from "#state";

// A large cluster's rules or changes would fill many pages. Such a list stays folded, and says how many more it has.
const ifShort = (list, selector) => (list.length <= 50 ? [selector] : []);
const unfolded = ["#unresolved", "#overloads", "#waves", ...ifShort(asked, "#asked"), ...ifShort(changes, "#changes")].join();

export function startPrinting() {
  const usualFilter = state.filter;
  let onScreen;
  addEventListener("beforeprint", () => {
    onScreen ??= { ...state };
    for (const more of document.querySelectorAll(`:is(${unfolded}) .more`)) more.click();
    choose();
    narrow({ query: "", filter: usualFilter, printing: true });
  });
  addEventListener("afterprint", () => {
    const { query, filter, ...choice } = onScreen;
    onScreen = undefined;
    narrow({ query, filter, printing: false });
    choose(choice);
  });
}
