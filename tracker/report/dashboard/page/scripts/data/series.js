// One series on one machine. Its points are unpacked when they are first needed.

/** @import { Data, Step, Verdict } from "./types.js" */
import { Unpacker } from "./unpacker.js";

const MARK_KINDS = /** @type {const} */ ([
  "failed",
  "accepted",
  "compiler",
  "flags",
  "workload",
  "unit",
  "dirty",
  "aside",
  "standout",
  "beside",
]);

/** @typedef {typeof MARK_KINDS[number]} MarkKind */
/** @typedef {{point: number, kind: MarkKind, text: string}} Mark */
/** @typedef {Mark & {commit: number}} PlacedMark */
/** @typedef {{first: number, last: number, start: number, end: number}} Level */

/** How a point joins the line. */
export const Joint = { ON: 0, AFTER_BREAK: 1, OFF: 2 };

/**
 * @param {Unpacker} packed
 * @param {Data} data
 */
function unpackPoints(packed, data) {
  const commits = packed.positions();
  const hasSpread = packed.count() === 1;
  const values = new Float64Array(commits.length);
  const lows = hasSpread ? new Float64Array(commits.length) : values;
  const highs = hasSpread ? new Float64Array(commits.length) : values;
  const value = packed.values();
  const below = packed.distances(data.fineness);
  const above = packed.distances(data.fineness);
  for (let i = 0; i < values.length; i++) {
    values[i] = value();
    if (hasSpread) {
      lows[i] = values[i] - below();
      highs[i] = values[i] + above();
    }
  }
  const level = packed.values();
  /** @type {Level[]} */
  const levels = Array.from({ length: packed.count() }, () => {
    const first = packed.count();
    return { first, last: first + packed.count(), start: level(), end: level() };
  });
  /** @type {Mark[]} */
  const marks = [];
  const joints = new Uint8Array(commits.length);
  for (let point = 0; !packed.done;) {
    point += packed.count();
    const kind = MARK_KINDS[packed.count()];
    marks.push({ point, kind, text: data.texts[packed.count()] });
    if (kind === "workload" || kind === "unit") {
      joints[point] = Joint.AFTER_BREAK;
    } else if (kind === "dirty" || kind === "aside" || kind === "beside") {
      joints[point] = Joint.OFF;
    }
  }
  return { commits, values, lows, highs, levels, marks, joints };
}

/** @typedef {ReturnType<typeof unpackPoints>} Points */

export class Series {
  /** @type {Step[]} */
  steps = [];
  /** @type {Verdict[]} */
  verdicts = [];
  /** @type {Points | undefined} */
  #points;
  #packed;
  #data;

  /**
   * @param {string} text
   * @param {Data} data
   */
  constructor(text, data) {
    this.#data = data;
    this.#packed = new Unpacker(text);
    this.kind = data.kinds[this.#packed.count()];
    this.machine = data.machines[this.#packed.count()];
    /** The point that stands for it now. */
    this.latest = this.#packed.count();
    /** Kept rules have no verdicts in the page: a fleet has millions. */
    this.keepsARule = this.#packed.count() === 1;
    /** Of the latest point, over the one before. */
    this.change = this.#packed.values()();
  }

  get points() {
    return (this.#points ??= unpackPoints(this.#packed, this.#data));
  }

  /**
   * The first point at this commit or a later one; the number of points if there is none.
   * @param {number} commit
   */
  pointFrom(commit) {
    const { commits } = this.points;
    let [low, high] = [0, commits.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      [low, high] = commits[middle] < commit ? [middle + 1, high] : [low, middle];
    }
    return low;
  }

  /** @returns {PlacedMark[]} */
  placedMarks() {
    const { commits, marks } = this.points;
    return marks.map((mark) => ({ ...mark, commit: commits[mark.point] }));
  }

  /** @param {number} point */
  marksAt(point) {
    return this.points.marks.filter((mark) => mark.point === point);
  }

  /** @param {number} point */
  isDirty(point) {
    return this.marksAt(point).some((mark) => mark.kind === "dirty");
  }

  /** @param {number} point */
  unitAt(point) {
    const next = this.points.marks.find((mark) => mark.kind === "unit" && mark.point > point);
    return next?.text ?? this.kind.unit;
  }
}

/**
 * What tells a series from the other variants of its benchmark.
 * @param {Series} series
 */
export function caseLabel({ kind }) {
  const params = Object.entries(kind.params).map(([key, value]) => `${key}=${value}`);
  return [...(kind.variant === "default" && params.length ? [] : [kind.variant]), ...params].join(
    " ",
  );
}
