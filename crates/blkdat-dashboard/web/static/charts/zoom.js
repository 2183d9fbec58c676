// Choosing a time range: by dragging over a chart, in its overview strip, or with keys.

import { h, set } from "../dom.js";
import { dateTime } from "../format.js";
import { Plot } from "./plot.js";

/** @typedef {[from: number, to: number]} Range Seconds since 1970 */

const SHORTEST = 3600;

/**
 * The nearest range of whole minutes that lies inside `whole` and lasts an hour or more.
 * @param {Range} range
 * @param {Range} whole
 * @returns {Range}
 */
export function confine([from, to], [first, last]) {
  const minutes = (/** @type {number} */ seconds) => Math.round(seconds / 60) * 60;
  const length = Math.min(Math.max(minutes(to - from), SHORTEST), last - first);
  const start = Math.min(Math.max(minutes((from + to - length) / 2), first), last - length);
  return [start, start + length];
}

/**
 * Reports drags of mouse, pen or finger, as shares of the element's width.
 * @param {HTMLElement} element
 * @param {(drag: {start: number, now: number, target: EventTarget | null}) => void} move
 * @param {(completed: boolean) => void} end
 */
function onDrag(element, move, end) {
  element.addEventListener("pointerdown", (down) => {
    if (down.button !== 0) return;
    const { left, width } = element.getBoundingClientRect();
    const share = (/** @type {number} */ x) => Math.min(1, Math.max(0, (x - left) / width));
    const dragging = new AbortController();
    const { signal } = dragging;
    let moved = false;
    /** @param {PointerEvent} event */
    const follow = (event) => {
      moved ||= Math.abs(event.clientX - down.clientX) > 4;
      if (moved)
        move({ start: share(down.clientX), now: share(event.clientX), target: down.target });
    };
    /** @param {PointerEvent} event */
    const stop = (event) => {
      dragging.abort();
      end(moved && event.type === "pointerup");
    };
    element.setPointerCapture(down.pointerId);
    element.addEventListener("pointermove", follow, { signal });
    element.addEventListener("pointerup", stop, { signal });
    element.addEventListener("pointercancel", stop, { signal });
  });
}

/**
 * Lays `element` over the part of `outer` that `range` takes.
 * @param {HTMLElement} element
 * @param {Range} range
 * @param {Range} outer
 */
function cover(element, range, [first, last]) {
  const [from, to] = [Math.max(range[0], first), Math.min(range[1], last)];
  element.style.left = `${(100 * (from - first)) / (last - first)}%`;
  element.style.width = `${(100 * (to - from)) / (last - first)}%`;
}

/** @param {Range} range @param {number} share */
const at = ([from, to], share) => from + share * (to - from);

/** @param {number} one @param {number} other @returns {Range} */
const between = (one, other) => [Math.min(one, other), Math.max(one, other)];

/** A chart with an overview strip below it. */
export class ZoomChart {
  #range;
  #whole;
  #choose;
  #handles = ["Start of the range", "End of the range"].map((name) =>
    h("div", { class: "handle", role: "slider", tabindex: 0, "aria-label": name }),
  );
  #window = h("div", { class: "window" }, this.#handles);

  /**
   * @param {AbortSignal} signal
   * @param {string} name
   * @param {Range} range What the chart shows
   * @param {Range} whole What the strip shows
   * @param {(range: Range) => void} choose
   */
  constructor(signal, name, range, whole, choose) {
    this.#range = range;
    this.#whole = whole;
    this.#choose = (/** @type {Range} */ range) => choose(confine(range, whole));
    this.main = new Plot(signal, `${name}. Plus and minus zoom, and Shift with an arrow pans`);
    this.overview = new Plot(signal);
    const strip = h("div", { class: "strip" }, this.overview.element, this.#window);
    this.element = h("div", { class: "zoom" }, this.main.element, strip);
    this.#dragOverChart();
    this.#dragInStrip(strip);
    set(this.main.element, { keydown: this.#onKey.bind(this), dblclick: () => choose(whole) });
    cover(this.#window, range, whole);
    for (const [end, handle] of this.#handles.entries()) {
      set(handle, {
        keydown: (event) => this.#onHandleKey(event, end),
        "aria-valuemin": whole[0],
        "aria-valuemax": whole[1],
        "aria-valuenow": range[end],
        "aria-valuetext": dateTime(range[end]),
      });
    }
  }

  #dragOverChart() {
    const selection = h("div", { class: "selection" });
    let range = this.#range;
    onDrag(
      this.main.surface,
      ({ start, now }) => {
        range = between(at(this.#range, start), at(this.#range, now));
        cover(selection, range, this.#range);
        this.main.surface.append(selection);
      },
      (completed) => {
        selection.remove();
        if (completed) this.#choose(range);
      },
    );
  }

  /** @param {HTMLElement} strip */
  #dragInStrip(strip) {
    let range = this.#range;
    onDrag(
      strip,
      ({ start, now, target }) => {
        const [[from, to], whole] = [this.#range, this.#whole];
        const shift = at(whole, now) - at(whole, start);
        const canPan = target === this.#window && to - from < whole[1] - whole[0];
        if (target === this.#handles[0]) range = between(at(whole, now), to);
        else if (target === this.#handles[1]) range = between(from, at(whole, now));
        else if (canPan) range = confine([from + shift, to + shift], whole);
        else range = between(at(whole, start), at(whole, now));
        cover(this.#window, range, whole);
      },
      (completed) => {
        cover(this.#window, this.#range, this.#whole);
        if (completed) this.#choose(range);
      },
    );
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const middle = this.main.cursorTime ?? at(this.#range, 0.5);
    const quarter = (this.#range[1] - this.#range[0]) / 4;
    /** @type {Record<string, Range>} */
    const moves = {
      "+": [middle - quarter, middle + quarter],
      "=": [middle - quarter, middle + quarter],
      "-": [at(this.#range, -0.5), at(this.#range, 1.5)],
      0: this.#whole,
      ...(event.shiftKey && {
        ArrowLeft: [at(this.#range, -0.25), at(this.#range, 0.75)],
        ArrowRight: [at(this.#range, 0.25), at(this.#range, 1.25)],
      }),
    };
    if (!moves[event.key]) return;
    event.preventDefault();
    this.#choose(moves[event.key]);
  }

  /** @param {KeyboardEvent} event @param {number} end */
  #onHandleKey(event, end) {
    const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!direction || event.altKey) return;
    event.preventDefault();
    const moved = at(this.#range, end + direction / 10);
    const inside = Math.min(Math.max(moved, this.#whole[0]), this.#whole[1]);
    this.#choose(between(inside, this.#range[1 - end]));
  }
}
