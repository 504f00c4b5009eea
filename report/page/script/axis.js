// The chart's heading, and what lies behind its bars: the ticks, the shortened stretches and a roll's waves.

import { byId, element, fraction, shape } from "#dom";
import { lineHeight } from "#lines";
import { length, waves } from "#plan";
import { state } from "#state";
import { duration } from "#words";

export function drawHeading(view) {
  const lead = element("div", "lead", element("div", "name", "Node"));
  if (view.columns.length)
    lead.append(element("div", "guests", "VMs"), ...view.columns.map(({ name }) => element("div", "load", name)));
  const ticks = ticksOf(view).map((time) => placed(element("span", "tick", duration(time)), view.scale.place(time)));
  const track = element("div", "track", ...drawWaves(view), ...ticks, element("span", "tick end", duration(length)));
  byId("heading").replaceChildren(lead, track);
}

// A label takes more room in a long plan, which has hours and minutes before the seconds.
function ticksOf({ scale, left, right, width }) {
  const room = length > 3600 ? 92 : length > 60 ? 72 : 40;
  const endRoom = 12 + 6 * duration(length).length;
  return scale
    .ticks(left, right, room / width)
    .filter((time) => (1 - scale.place(time)) * width > endRoom + 6 + 6 * duration(time).length);
}

function placed(part, left, right) {
  part.style.left = fraction(left);
  if (right !== undefined) part.style.width = fraction(right - left);
  return part;
}

function* drawWaves({ scale, left, right, width }) {
  for (const wave of waves) {
    const [from, until] = [Math.max(left, scale.place(wave.start)), scale.place(wave.until)];
    const pixels = (until - from) * width;
    if (pixels < 4 || from > right) continue;
    const label = pixels > 64 ? `Wave ${wave.number}` : pixels > 10 + 7 * String(wave.number).length ? wave.number : "";
    yield placed(element("span", "wave", label), from, until);
  }
}

// Draws the grid, and joins the chosen action to those that it waits for and that wait for it.
export function drawBackdrop(view, lines) {
  const { scale, left, right, width } = view;
  const column = (name, from, until) =>
    shape("rect", { class: name, x: fraction(from), width: until ? fraction(until - from) : 1, height: "100%" });
  const stretches = scale.between(left, right).filter(({ shortened, drawn }) => shortened && (drawn / scale.total) * width > 1);
  byId("grid").replaceChildren(
    ...stretches.map(({ from, until }) => column("shortened", scale.place(from), scale.place(until))),
    ...ticksOf(view).map((time) => column("rule", scale.place(time))),
  );
  byId("links").replaceChildren(...(state.action ? drawLinks(state.action, view, lines) : []));
}

const mostLinks = 100;

function drawLinks(action, { scale, width }, lines) {
  // Two actions are joined on a node that they share, if there is one.
  const join = (earlier, later) => {
    const shared = earlier.nodes.find((node) => later.nodes.includes(node));
    const [y1, y2] = [earlier, later].map((end) => (lines.placeOf(shared ?? end.nodes[0], end) + 0.5) * lineHeight);
    if (Number.isNaN(y1 + y2)) return []; // the chart does not show one of them
    const [x1, x2] = [scale.place(earlier.end) * width - 2, scale.place(later.start) * width];
    return [
      shape("path", { d: `M${x1} ${y1} C${x1 + 18} ${y1} ${x2 - 18} ${y2} ${x2} ${y2}` }),
      shape("circle", { cx: x2, cy: y2, r: 3 }),
    ];
  };
  return [
    ...action.waits.slice(0, mostLinks).flatMap((earlier) => join(earlier, action)),
    ...action.holdsUp.slice(0, mostLinks).flatMap((later) => join(action, later)),
  ];
}
