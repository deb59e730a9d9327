// A finding's trace as rows: the calls with their fates, and between them the crash, the rule and
// the repair. The data comes from timeline_data.cpp.
'use strict';

/** @typedef {{values: string[], rows: number[]}} Column */
/** @typedef {Record<'process'|'path'|'kind'|'text'|'source', Column>} Trace */
/** @typedef {{after: number, kind: 'crash'|'rule'|'repair', text: string}} Note */
/**
 * @typedef {object} Finding
 * @property {number} trace
 * @property {number} callsBefore
 * @property {number[]} lost
 * @property {number[]} survived
 * @property {Note[]} notes
 */
/** @typedef {'durable'|'survived'|'lost'|'sync'|'promise'|'fault'|'unreached'} Fate */
/** @typedef {number|Note} Row A call's number, from 1, or a note. */
/** @typedef {{process: string, path: string, inFlight: boolean}} Filter */

/** @type {Record<Fate, string>} */
const FATES = {
  durable: 'durable',
  survived: 'in flight, kept',
  lost: 'lost',
  sync: 'sync',
  promise: 'promise',
  fault: 'fault',
  unreached: 'after the crash',
};

class Crash {
  /**
   * @param {Trace} trace
   * @param {Finding} finding
   */
  constructor(trace, finding) {
    this.trace = trace;
    this.finding = finding;
    this.length = trace.kind.rows.length;
    this.lost = new Set(finding.lost);
    this.survived = new Set(finding.survived);
  }

  /**
   * @param {keyof Trace} name
   * @param {number} call
   */
  field(name, call) {
    const column = this.trace[name];
    return column.values[column.rows[call - 1]];
  }

  /**
   * @param {number} call
   * @return {Fate}
   */
  fate(call) {
    if (call > this.finding.callsBefore) return 'unreached';
    if (this.lost.has(call)) return 'lost';
    if (this.survived.has(call)) return 'survived';
    const kind = this.field('kind', call);
    if (kind === 'mark' || kind === 'exit') return 'promise';
    if (kind === 'fault') return 'fault';
    return /sync/i.test(kind) ? 'sync' : 'durable';
  }

  /** @param {Row} row */
  kindOf(row) { return typeof row === 'number' ? this.fate(row) : row.kind; }

  /**
   * Promises and notes pass every filter: they are the landmarks.
   * @param {Filter} filter
   * @return {Row[]}
   */
  rows(filter) {
    const notes = [...this.finding.notes].sort((a, b) => a.after - b.after);
    /** @type {Row[]} */
    const rows = [];
    let next = 0;
    for (let call = 1; call <= this.length; call++) {
      while (next < notes.length && notes[next].after < call) rows.push(notes[next++]);
      if (this.passes(call, filter)) rows.push(call);
    }
    return rows.concat(notes.slice(next));
  }

  /**
   * @param {number} call
   * @param {Filter} filter
   */
  passes(call, filter) {
    const fate = this.fate(call);
    if (fate === 'promise') return true;
    if (filter.inFlight && fate !== 'lost' && fate !== 'survived') return false;
    return this.field('process', call).includes(filter.process) &&
        this.field('path', call).includes(filter.path);
  }
}
