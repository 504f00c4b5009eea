// The table of every action, which sorts, copies and prints.

import { button, byId, element, fillFirst, find } from "#dom";
import { inOrder, ranked, reasonFor, resources, sizeOf, waves } from "#plan";
import { actionMatches, choose, on, state } from "#state";
import { count, duration, number } from "#words";

const listed = 300; // rows, until the reader asks for the rest or prints

const sizeRank = (resources.find(({ bytes }) => bytes) ?? ranked[0])?.index;

// A column sorts by its rank if it has one, and else by its text. One that would be empty is left out.
const columns = [
  { name: "No.", text: (action) => String(action.number), rank: (action) => action.number },
  { name: "Wave", text: ({ wave }) => (waves.length ? String(wave.number) : ""), rank: ({ wave }) => wave.number },
  { name: "Action", text: ({ text }) => text, wraps: true, opens: true },
  { name: "From", text: ({ nodes }) => (nodes.length > 1 ? nodes[0].name : ""), repeats: true },
  { name: "To", text: ({ nodes }) => nodes[1]?.name ?? "", repeats: true },
  { name: "Size", text: ({ vm }) => (vm ? sizeOf(vm) : ""), rank: ({ vm }) => vm?.size[sizeRank] ?? -1 },
  { name: "Starts", text: ({ start, underWay }) => (underWay ? "under way" : duration(start)), rank: ({ start }) => start },
  { name: "Takes", text: ({ start, end }) => duration(end - start), rank: ({ start, end }) => end - start },
  { name: "Why", text: reasonFor, wraps: true },
].filter(({ text }) => inOrder.some((action) => text(action)));

const collator = new Intl.Collator("en", { numeric: true });
let sorted = inOrder;

export function startTable() {
  byId("actions").hidden = !inOrder.length;
  for (const column of columns) {
    column.heading = element(
      "th",
      classOf(column),
      button("", () => sortBy(column), column.name),
    );
    find("#actions thead tr").append(column.heading);
  }
  byId("copy").onclick = copy;
  on("narrowing", drawTable);
}

const classOf = ({ wraps, repeats }) => (wraps ? "wraps" : repeats ? "repeats" : "tight");

function sortBy({ heading, text, rank }) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const column of columns) column.heading.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  sorted = inOrder.toSorted((a, b) => sign * (rank ? rank(a) - rank(b) : collator.compare(text(a), text(b))));
  drawTable();
}

function drawTable() {
  const found = sorted.filter(actionMatches);
  const all = count(sorted.length, "action");
  byId("listed").value = found.length < sorted.length ? `${number(found.length)} of ${all} match the search` : all;
  fillFirst(find("#actions tbody"), found, state.printing ? Infinity : listed, drawRow);
}

function drawRow(action) {
  const cells = columns.map((column) => {
    const text = column.text(action);
    return element("td", classOf(column), column.opens ? button("link", () => choose({ action }), text) : text);
  });
  return element("tr", action.family, ...cells);
}

// Copies the rows that match the search, with tabs between their cells.
function copy() {
  // A spreadsheet would take a cell that starts with one of these signs for a formula, or for a quotation.
  const cell = (text) => text.replace(/^\s*[=+\-@"]/, "'$&");
  const found = sorted.filter(actionMatches);
  const rows = [columns.map(({ name }) => name), ...found.map((action) => columns.map(({ text }) => cell(text(action))))];
  const write = (event) => {
    event.clipboardData.setData("text/plain", `${rows.map((row) => row.join("\t")).join("\n")}\n`);
    event.preventDefault();
    byId("listed").value = `${count(found.length, "action")} copied`;
  };
  // Unlike navigator.clipboard, this works on a page that is served over plain HTTP.
  document.addEventListener("copy", write, { once: true });
  document.execCommand("copy");
  document.removeEventListener("copy", write);
}
