// The table of a roll's waves.

import { showStretch } from "#chart";
import { button, byId, element, fillFirst, find } from "#dom";
import { waves } from "#plan";
import { choose } from "#state";
import { duration, number, roughly } from "#words";

const listed = 12;

export function drawWaves() {
  byId("waves").hidden = !waves.length;
  fillFirst(find("#waves tbody"), waves, listed, drawWave);
}

function drawWave(wave) {
  const { moves, maintenances, start, emptied, until } = wave;
  const show = () => {
    choose({ action: maintenances[0] ?? moves[0] });
    showStretch(start, until);
  };
  const cells = [
    button("link", show, `Wave ${wave.number}`),
    maintenances.map(({ nodes }) => nodes[0].name).join(", ") || "no node: it evens the load",
    number(moves.length),
    roughly(start),
    duration(emptied - start),
    maintenances.length ? duration(until - emptied) : "",
  ];
  return element("tr", "", ...cells.map((cell, i) => element("td", i === 1 ? "" : "tight", cell)));
}
