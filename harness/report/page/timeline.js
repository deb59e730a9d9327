// A finding's timeline. Only the rows in view become elements, so a long trace costs little.
'use strict';

const LINE_HEIGHT = 24;  // pixels, as in page.css
const LINES = 14;
const LANE_COLUMNS = 42;
const MOST_PIXELS = 8e6;  // browsers cut off taller elements

class Timeline {
  /**
   * @param {HTMLElement} root
   * @param {Crash} crash
   */
  constructor(root, crash) {
    this.crash = crash;
    /** @type {Row[]} */
    this.rows = [];
    this.first = 0;     // the position in `rows` of the first line in view
    this.selected = 0;  // the position that was last jumped to

    const oninput = () => this.filter();
    this.process =
        make('input', {type: 'search', placeholder: 'process', name: 'process', oninput});
    this.path = make('input', {type: 'search', placeholder: 'file', name: 'file', oninput});
    this.inFlight = make('input', {type: 'checkbox', name: 'in-flight', oninput});
    this.status = box('status faint');
    this.strip = box('strip');
    this.view = box('view');
    this.lanes = box('lanes');
    this.lines = box('lines');
    this.spacer = box('spacer', this.lines);
    this.scroller = make('div', {className: 'scroller', tabIndex: 0}, this.spacer);

    this.lanes.style.setProperty('--lanes', String(laneCount(crash)));
    this.scroller.onscroll = () => this.followScroll();
    this.strip.onpointerdown = this.strip.onpointermove = event => this.followPointer(event);
    root.append(
        this.controls(), box('overview', this.strip, this.view), this.lanes, legend(),
        this.scroller);
    this.filter();
  }

  controls() {
    /** @type {(name: string, onclick: () => void) => HTMLElement} */
    const button = (name, onclick) => make('button', {name, onclick}, name);
    const call = make('input', {type: 'number', placeholder: 'go to call', name: 'call', min: '1'});
    call.oninput = () =>
        this.jumpTo(row => typeof row === 'number' && row >= call.valueAsNumber, 0);
    /** @type {(kind: string) => () => void} */
    const next = kind => () =>
        this.jumpTo(row => this.crash.kindOf(row) === kind, this.selected + 1);
    const kinds = this.crash.finding.notes.map(note => note.kind);
    return box(
        'controls', button('crash', next('crash')),
        ...(this.crash.lost.size > 0 ? [button('next loss', next('lost'))] : []),
        ...(kinds.includes('repair') ? [button('repair', next('repair'))] : []), call, this.process,
        this.path, make('label', {}, this.inFlight, 'in flight only'), this.status);
  }

  filter() {
    this.rows = this.crash.rows(
        {process: this.process.value, path: this.path.value, inFlight: this.inFlight.checked});
    const calls = this.rows.length - this.crash.finding.notes.length;
    this.status.textContent =
        `${calls.toLocaleString('en')} of ${this.crash.length.toLocaleString('en')} calls`;
    this.strip.replaceChildren(...stripOf(this.crash, this.rows));
    this.spacer.style.height = `${Math.min(this.rows.length * LINE_HEIGHT, MOST_PIXELS)}px`;
    this.scroller.style.height = `${Math.min(this.rows.length, LINES) * LINE_HEIGHT}px`;
    const kinds = this.rows.map(row => this.crash.kindOf(row));
    this.select(kinds.indexOf(kinds.includes('lost') ? 'lost' : 'crash'));
  }

  /**
   * Selects the first row that is `wanted`, searching from `start` and then around.
   * @param {(row: Row) => boolean} wanted
   * @param {number} start
   */
  jumpTo(wanted, start) {
    for (let step = 0; step < this.rows.length; step++) {
      const position = (start + step) % this.rows.length;
      if (wanted(this.rows[position])) return this.select(position);
    }
  }

  lastFirst() { return Math.max(0, this.rows.length - LINES); }

  scrollRange() { return this.scroller.scrollHeight - this.scroller.clientHeight; }

  /** @param {number} position */
  select(position) {
    this.selected = position;
    this.first = Math.max(0, Math.min(position - Math.floor(LINES / 3), this.lastFirst()));
    this.scroller.scrollTop = this.first / (this.lastFirst() || 1) * this.scrollRange();
    this.draw();
  }

  followScroll() {
    this.first = Math.round(this.scroller.scrollTop / (this.scrollRange() || 1) * this.lastFirst());
    this.draw();
  }

  /** @param {PointerEvent} event */
  followPointer(event) {
    if (event.buttons !== 1) return;
    const {left, width} = this.strip.getBoundingClientRect();
    this.select(Math.floor((event.clientX - left) / width * this.rows.length));
  }

  draw() {
    const {crash, rows, first} = this;
    const lines = rows.slice(first, first + LINES).map(row => lineOf(crash, row));
    lines[this.selected - first]?.classList.add('selected');
    this.lines.replaceChildren(...lines);

    const margin = (LANE_COLUMNS - LINES) / 2;
    const from = Math.max(0, Math.min(first - margin, rows.length - LANE_COLUMNS));
    const stretch = rows.slice(from, from + LANE_COLUMNS);
    const listed = box('listed');
    listed.style.gridArea = `1 / ${first - from + 3} / -1 / span ${lines.length}`;
    this.lanes.style.setProperty('--columns', String(stretch.length));
    this.lanes.replaceChildren(
        ...(rows.length > LINES ? [listed] : []),
        ...lanesOf(crash, stretch, position => this.select(from + position)));

    this.view.style.left = `${100 * from / rows.length}%`;
    this.view.style.width = `${100 * stretch.length / rows.length}%`;
    this.view.parentElement?.toggleAttribute('hidden', stretch.length === rows.length);
  }
}
