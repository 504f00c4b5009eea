// The load of every node before and after the plan, in a plot for each resource.

import { byId, element, fraction, shape, term } from "#dom";
import { change } from "#gauge";
import { after, before, moments, nodes, ranked } from "#plan";
import { choose } from "#state";
import { percent } from "#words";

// A few nodes get a pair of bars each. More get two curves, each from the fullest node to the emptiest.
const paired = nodes.length <= 32;
// So that one node far over its capacity does not flatten the others.
const tallest = 2;

export function drawPlots() {
  const inUse = ranked.filter(({ highest }) => highest > 0);
  byId("loads").hidden = !inUse.length;
  byId("load-order").textContent = paired ? "" : "Each curve has every node that is on, from the fullest to the emptiest.";
  byId("plots").append(...inUse.map(drawPlot));
}

function drawPlot(resource) {
  const series = moments.map((moment) => pointsOf(resource, moment));
  const top = Math.min(tallest, Math.max(1, resource.highest));
  const width = Math.max(1, ...series.map((points) => points.length));
  const picture = shape("svg", { viewBox: `0 0 ${width} ${top}`, preserveAspectRatio: "none", role: "img" });
  picture.ariaLabel = `The ${resource.name} of each node, before and after the plan`;
  picture.append(...(paired ? drawPairs : drawCurves)(series, (share) => top - Math.min(top, share)));

  const plot = element("div", "plot", picture, ...[0.5, 1].map((share) => drawLevel(share, top)));
  const readout = element("p", "readout muted");
  const nodeAt = ({ clientX }) => {
    const { left, width: pixels } = plot.getBoundingClientRect();
    const place = Math.floor((width * (clientX - left)) / pixels);
    return (series[after][place] ?? series[before][place])?.node;
  };
  plot.onpointermove = (event) => readout.replaceChildren(...describeNode(nodeAt(event), resource));
  plot.onpointerleave = () => readout.replaceChildren();
  plot.onclick = (event) => choose({ node: nodeAt(event) });

  const title = element("h3", "", resource.name, element("small", "", resource.measured ? " measured, and no limit" : ""));
  const names = paired ? [element("div", "axis", ...nodes.map(({ shortName }) => element("span", "", shortName)))] : [];
  return element("figure", "card", element("figcaption", "", title, readout), drawRange(resource, series), plot, ...names);
}

function pointsOf({ index }, moment) {
  const points = nodes.map((node) => {
    const { shares, over, capacity } = node.loads[index];
    return { node, share: shares[moment], over: over[moment], counts: node.online[moment] && (capacity > 0 || over[moment]) };
  });
  return paired ? points : points.filter(({ counts }) => counts).sort((a, b) => b.share - a.share);
}

function drawPairs(series, heightOf) {
  return ["before", "after"].flatMap((name, moment) =>
    series[moment].map(({ share, over }, i) => {
      const [x, y] = [i + 0.12 + 0.39 * moment, heightOf(share)];
      return shape("rect", { class: over ? `${name} over` : name, x, y, width: 0.37, height: heightOf(0) - y });
    }),
  );
}

function drawCurves([first, last], heightOf) {
  const steps = (points) => points.map(({ share }, i) => `V${heightOf(share).toFixed(4)}H${i + 1}`).join("");
  const area = (points) => `M0 ${heightOf(0)}${steps(points)}V${heightOf(0)}Z`;
  const line = (points) => `M0 ${heightOf(points[0]?.share ?? 0)}${steps(points)}`;
  return [
    shape("path", { class: "before", d: area(first) }),
    shape("path", { class: "before over", d: area(first.filter(({ over }) => over)) }),
    shape("path", { class: "curve after", d: line(last) }),
    shape("path", { class: "curve after over", d: line(last.filter(({ over }) => over)) }),
  ];
}

function drawLevel(share, top) {
  const level = element("div", "level", element("span", "", percent(share)));
  level.style.bottom = fraction(share / top);
  return level;
}

function drawRange({ index, measured }, series) {
  const sorted = series.map((points) => points.filter(({ counts }) => counts).sort((a, b) => a.share - b.share));
  const figure = (name, place) => {
    const points = sorted.map((list) => quantile(list, place));
    const value = change(
      points.map(({ share }) => percent(share)),
      points.map(({ over }) => over),
    );
    return term(name, value);
  };
  const range = element("dl", "range", figure("Highest", 1), figure("Median", 0.5), figure("Lowest", 0));
  const peak = nodes.reduce((most, { loads }) => Math.max(most, loads[index].peakShare), 0);
  if (sorted.every((points) => peak > (points.at(-1)?.share ?? 0))) {
    range.append(term("Highest midway", element("span", peak > 1 && !measured && "over", percent(peak))));
  }
  return range;
}

// Returns the point at a share of the way through a sorted list, or the mean of the two around that place.
function quantile(points, place) {
  if (!points.length) return { share: 0, over: false };
  const [low, high] = [Math.floor, Math.ceil].map((round) => points[round(place * (points.length - 1))]);
  const share = (low.share + high.share) / 2;
  return { share, over: high.over && share > 1 };
}

function describeNode(node, { index }) {
  return node ? [`${node.name}: `, change(node.loads[index].shares.map(percent), node.loads[index].over)] : [];
}
