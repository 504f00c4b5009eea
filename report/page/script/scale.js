// Where a time lies on the chart. A long stretch in which no action starts or ends can be drawn
// shorter, so that one long action does not make slivers of the others.

import { actions, length } from "#plan";

const times = [...new Set([0, Math.max(1, length), ...actions.flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
const durations = actions
  .map(({ start, end }) => end - start)
  .filter(Boolean)
  .sort((a, b) => a - b);
// No stretch is drawn longer than a few of the shorter actions.
const longestDrawn = 4 * (durations[Math.floor((durations.length - 1) / 4)] ?? 1);

export class Scale {
  // Each piece runs from one time to a later one, and takes the seconds from `at` up to `at + drawn`.
  pieces = [];
  total = 0;

  constructor(shorten) {
    for (let i = 1; i < times.length; i++) {
      const gap = times[i] - times[i - 1];
      const shortened = shorten && gap > 2 * longestDrawn;
      const drawn = shortened ? longestDrawn : gap;
      const last = this.pieces.at(-1);
      if (last && !last.shortened && !shortened) Object.assign(last, { until: times[i], drawn: last.drawn + drawn });
      else this.pieces.push({ from: times[i - 1], until: times[i], at: this.total, drawn, shortened });
      this.total += drawn;
    }
  }

  // Returns the share of the track that lies before a time.
  place(time) {
    let [low, high] = [0, this.pieces.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.pieces[middle].until < time) low = middle + 1;
      else high = middle;
    }
    const { from, until, at, drawn } = this.pieces[low];
    return (at + (drawn * (time - from)) / (until - from)) / this.total;
  }

  // Returns the pieces that lie between two shares of the track.
  between(left, right) {
    return this.pieces.filter(({ at, drawn }) => at + drawn >= left * this.total && at <= right * this.total);
  }

  // Returns the times to label between two shares of the track, at least `apart` of it from each other.
  ticks(left, right, apart) {
    const step = roundTime(apart * this.total);
    const ticks = [];
    const add = (time) => {
      if (!ticks.length || this.place(time) - this.place(ticks.at(-1)) >= 0.999 * apart) ticks.push(time);
    };
    for (const { from, until, at, shortened } of this.between(left, right)) {
      add(from);
      const [first, last] = [left, right].map((share) => from + share * this.total - at);
      const end = shortened ? -1 : Math.min(until, last);
      for (let time = step * Math.ceil(Math.max(from, first) / step); time <= end; time += step) add(time);
    }
    return ticks;
  }
}

// Returns the first round number of seconds, minutes or hours that is no less than a time.
function roundTime(least) {
  const sixty = [1, 2, 5, 10, 15, 30];
  const steps = [...sixty, ...sixty.map((n) => 60 * n), ...[1, 2, 3, 6, 12].map((n) => 3600 * n)];
  return steps.find((step) => step >= least) ?? 86400 * Math.ceil(least / 86400);
}
