// Paper gets the whole plan, whatever the reader has searched for or left folded.

import { choose, narrow, state } from "#state";

export function startPrinting() {
  const usualFilter = state.filter;
  let onScreen;
  addEventListener("beforeprint", () => {
    onScreen ??= { ...state };
    for (const more of document.querySelectorAll("#summary .more, #waves .more")) more.click();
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
