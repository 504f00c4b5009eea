// Numbers, times and amounts as people read them.

const numbers = new Intl.NumberFormat("en", { useGrouping: "min2", maximumFractionDigits: 1 });
export const number = (value) => numbers.format(value);
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

// Words seconds as "45 s", "2 min 10 s" or "2 h 3 min 10 s".
export function duration(seconds) {
  const parts = { h: Math.floor(seconds / 3600), min: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  const words = Object.entries(parts).flatMap(([unit, n]) => (n ? [`${number(n)} ${unit}`] : []));
  return words.join(" ") || "0 s";
}

// Past an hour, an estimate's seconds mean nothing.
export const roughly = (seconds) => duration(seconds < 3600 ? seconds : 60 * Math.round(seconds / 60));

export const when = ({ start, end }) => (start === end ? `at ${duration(start)}` : `${duration(start)} – ${duration(end)}`);

// Halves go to the even number, as in the command's own tables.
const wholes = new Intl.NumberFormat("en", { useGrouping: "min2", maximumFractionDigits: 0, roundingMode: "halfEven" });

// Only what is exactly full reads as 100%.
export function percent(share) {
  if (share === Infinity) return "no room";
  if (share > 1 && share < 1.01) return `${number(Math.max(100.1, 100 * share))}%`;
  return `${wholes.format(Math.min(share < 1 ? 99 : Infinity, 100 * share))}%`;
}

const sizeUnits = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];

export function amount({ scale, bytes }, value) {
  const quantity = value * scale;
  if (!bytes || !quantity) return number(quantity);
  const power = Math.min(Math.floor(Math.log2(quantity) / 10), sizeUnits.length - 1);
  return `${number(quantity / 1024 ** power)} ${sizeUnits[power]}`;
}

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
