// Starts each part of the page.

import { startChart } from "#chart";
import { startNavigation } from "#navigation";
import { drawPanel } from "#panel";
import { drawPlots } from "#plots";
import { startPrinting } from "#printing";
import { startSearch } from "#search";
import { on } from "#state";
import { drawSummary } from "#summary";
import { startTable } from "#table";
import { drawWaves } from "#waves";

drawSummary();
drawPlots();
drawWaves();
drawPanel();

// The order counts. The details change the room that the chart has, and so come before it. The
// search makes the first choice of rows, which the chart and the table then draw.
on("choice", drawPanel);
startNavigation();
startChart();
startTable();
startSearch();

startPrinting();
