// The three views of a crash's rows: all of them as a strip, a stretch as lanes, and one as a line.
'use strict';

const STRIP_BUCKETS = 240;
const MOST_LANES = 12;
// Where rows share a bucket of the strip, the latest in this list shows.
const PROMINENCE = [
  'rule', 'unreached', 'sync', 'durable', 'promise', 'survived', 'fault', 'repair', 'crash', 'lost'
];

/**
 * @param {Crash} crash
 * @param {Row[]} rows
 */
function stripOf(crash, rows) {
  const ranks = new Array(Math.min(STRIP_BUCKETS, rows.length)).fill(0);
  rows.forEach((row, i) => {
    const bucket = Math.floor(i * ranks.length / rows.length);
    ranks[bucket] = Math.max(ranks[bucket], PROMINENCE.indexOf(crash.kindOf(row)));
  });
  return ranks.map(rank => box(PROMINENCE[rank]));
}

/**
 * @param {Crash} crash
 * @param {number} call
 */
function laneOf(crash, call) {
  // No name holds a line end: the data is escaped.
  return `${crash.field('process', call)}\n${crash.field('path', call) || '(promises)'}`;
}

/**
 * How many lanes to make room for, so that the page does not jump while the rows scroll.
 * @param {Crash} crash
 */
function laneCount(crash) {
  const lanes = new Set();
  for (let call = 1; call <= crash.length && lanes.size < MOST_LANES; call++) {
    lanes.add(laneOf(crash, call));
  }
  return lanes.size;
}

/**
 * The lanes of these rows, by process. If there are too many, those with a loss come first.
 * @param {Crash} crash
 * @param {Row[]} rows
 */
function chooseLanes(crash, rows) {
  const calls = rows.flatMap(row => typeof row === 'number' ? [row] : []);
  const inTime = [...new Set(calls.map(call => laneOf(crash, call)))];
  const urgent = calls.filter(call => ['lost', 'promise'].includes(crash.fate(call)));
  const ranked = [...new Set([...urgent.map(call => laneOf(crash, call)), ...inTime])];
  const chosen = ranked.length > MOST_LANES ? ranked.slice(0, MOST_LANES - 1) : ranked;
  const processes = inTime.map(lane => lane.split('\n')[0]);
  /** @param {string} lane */
  const process = lane => processes.indexOf(lane.split('\n')[0]);
  const lanes =
      inTime.filter(lane => chosen.includes(lane)).sort((a, b) => process(a) - process(b));
  return chosen === ranked ? lanes : [...lanes, '\n(others)'];
}

/**
 * The cells of a CSS grid: one row for each process and file, one column for each of `rows`.
 * @param {Crash} crash
 * @param {Row[]} rows
 * @param {(position: number) => void} pick
 */
function lanesOf(crash, rows, pick) {
  const lanes = chooseLanes(crash, rows);
  /** @type {(element: HTMLElement, area: string) => HTMLElement} */
  const place = (element, area) => (element.style.gridArea = area, element);
  const labels = lanes.flatMap((lane, i) => {
    const [process, path] = lane.split('\n');
    const repeats = i > 0 && lanes[i - 1].startsWith(process + '\n');
    return [
      place(box(repeats ? 'lane' : 'lane first'), `${i + 2} / 1 / auto / -1`),
      place(clipped('process', repeats ? '' : process), `${i + 2} / 1`),
      place(clipped('path', path), `${i + 2} / 2`),
    ];
  });
  const marks = rows.flatMap((row, i) => {
    if (typeof row !== 'number') {
      const line = make('div', {className: `divider ${row.kind}`, title: row.text}, row.kind);
      return row.kind === 'rule' ? [] : [place(line, `1 / ${i + 3} / -1`)];
    }
    const lane = lanes.indexOf(laneOf(crash, row));
    const title = `${row}: ${crash.field('text', row)} (${FATES[crash.fate(row)]})`;
    const mark = make('div', {className: `mark ${crash.fate(row)}`, title, onclick: () => pick(i)});
    return [place(mark, `${(lane < 0 ? lanes.length - 1 : lane) + 2} / ${i + 3}`)];
  });
  return [...labels, ...marks];
}

/**
 * @param {Crash} crash
 * @param {Row} row
 */
function lineOf(crash, row) {
  if (typeof row !== 'number') {
    return box(
        `line note ${row.kind}`, box('number'), box('fate', row.kind), clipped('', row.text));
  }
  const fate = crash.fate(row);
  return box(
      `line ${fate}`, box('number', String(row)), box('fate', box(`mark ${fate}`), FATES[fate]),
      clipped('process', crash.field('process', row)), clipped('text', crash.field('text', row)),
      clipped('faint', crash.field('source', row)));
}

function legend() {
  const keys = Object.entries(FATES).map(([fate, name]) => box('fate', box(`mark ${fate}`), name));
  return box('legend', ...keys);
}
