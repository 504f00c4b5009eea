// A value, or a load, before and after the plan.

import { element, fraction } from "#dom";
import { moments } from "#plan";

// Shows two values, or one if they read the same. Those that are over a limit stand out.
export function change(texts, over = []) {
  const [first, last] = moments.map((moment) => element("span", over[moment] && "over", texts[moment]));
  return element("span", "", first, ...(texts[0] === texts[1] && over[0] === over[1] ? [] : [" → ", last]));
}

// Two meters under a caption.
export function gauge(load, ...caption) {
  const meters = ["before", "after"].map((name, moment) => {
    const meter = element("div", `meter ${name}`);
    meter.classList.toggle("over", load.over[moment]);
    meter.style.setProperty("--share", fraction(Math.min(1, load.shares[moment])));
    return meter;
  });
  return element("div", "gauge", element("div", "caption", ...caption), ...meters);
}
