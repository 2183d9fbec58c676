// What every time chart shares: size, colours, UTC axes and a read-out for pointer and keyboard.

import { fill, h, set } from "../dom.js";
import { compact } from "../format.js";
import uPlot from "../vendor/uplot-1.6.32/uPlot.esm.js";

const FONT = "12px Inter, system-ui, sans-serif";
const DARK = matchMedia("(prefers-color-scheme: dark)");
const [MINUTE, HOUR, DAY] = [60, 3600, 86400];
const DATE = "\n{D} {MMM} {YYYY}";

// uPlot's table: the least step, the usual label, and what to add at a new year, month and day.
const TIME_LABELS = [
  [365 * DAY, "{YYYY}", null, null, null, null, null, null, 1],
  [28 * DAY, "{MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [DAY, "{D} {MMM}", "\n{YYYY}", null, null, null, null, null, 1],
  [HOUR, "{HH}:{mm}", DATE, null, "\n{D} {MMM}", null, null, null, 1],
  [MINUTE, "{HH}:{mm}", DATE, null, "\n{D} {MMM}", null, null, null, 1],
  [1, "{HH}:{mm}:{ss}", null, null, null, null, null, null, 1],
];

/**
 * A colour of the style sheet, looked up whenever it is drawn, so that it follows the theme.
 * @param {string} name
 */
export const colour = (name) => () =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/**
 * Values as axis labels, with as many digits as it takes to tell them apart.
 * @param {number[]} values
 */
export function numberLabels(values) {
  const labels = values.map(compact);
  return new Set(labels).size === labels.length ? labels : values.map(String);
}

/**
 * @typedef {object} Drawing
 * @property {uPlot.AlignedData} data Seconds since 1970, then the values of each series
 * @property {uPlot.Series[]} series
 * @property {[number, number]} range
 * @property {boolean} [fromZero] Whether the value axis starts at zero
 * @property {boolean} [whole] Whether the values are counts
 * @property {(values: number[]) => string[]} [labels]
 * @property {(plot: uPlot) => void} [paint] Draws marks that are not uPlot's own
 * @property {(index: number) => import("../dom.js").Child} [describe]
 */

export class Plot {
  /** @type {uPlot | undefined} */
  #plot;
  /** @type {Drawing | undefined} */
  #drawing;
  #bare;
  #readout = h("div", { class: "readout", role: "status" });
  element = h("div", { class: "plot" });
  /** Covers the area inside the axes, and stays the same from one drawing to the next. */
  surface = h("div", { class: "surface" }, this.#readout);

  /**
   * @param {AbortSignal} signal Ends the chart
   * @param {string} [name] Without one, it is a small picture that has no axes or read-out
   */
  constructor(signal, name) {
    this.#bare = !name;
    if (name) {
      const label = `${name}. The arrow keys step through the values.`;
      const keydown = this.#step.bind(this);
      const blur = () => this.#plot?.setCursor({ left: -10, top: -10 });
      set(this.element, { tabindex: 0, role: "application", "aria-label": label, keydown, blur });
      /** uPlot ignores events of its children, and touches. @param {PointerEvent} event */
      const point = ({ offsetX }) => this.#plot?.setCursor({ left: offsetX, top: 0 });
      set(this.surface, { pointerdown: point, pointermove: point });
    }
    const observer = new ResizeObserver(() => this.#fit());
    observer.observe(this.element);
    DARK.addEventListener("change", () => this.#plot?.redraw(), { signal });
    signal.addEventListener("abort", () => {
      observer.disconnect();
      this.#plot?.destroy();
    });
  }

  /** The time at the read-out, if it shows. */
  get cursorTime() {
    const index = this.#plot?.cursor.idx;
    return index == null ? undefined : this.#drawing?.data[0][index];
  }

  /** @param {Drawing} drawing */
  draw(drawing) {
    const sameSeries = drawing.series === this.#drawing?.series;
    this.#drawing = drawing;
    if (sameSeries && this.#plot) return this.#plot.setData(drawing.data);
    this.#plot?.destroy();
    this.#plot = undefined;
    fill(this.#readout);
    this.#fit();
  }

  #fit() {
    const size = { width: this.element.clientWidth, height: this.element.clientHeight };
    if (!this.#drawing || size.width === 0) return;
    if (this.#plot) return this.#plot.setSize(size);
    const options = { ...size, ...this.#options(() => /** @type {Drawing} */ (this.#drawing)) };
    this.#plot = new uPlot(options, this.#drawing.data, this.element);
    this.#plot.over.append(this.surface);
  }

  /**
   * @param {() => Drawing} drawing
   * @returns {Omit<uPlot.Options, "width" | "height">}
   */
  #options(drawing) {
    const show = !this.#bare;
    const axis = { show, font: FONT, stroke: colour("muted") };
    const line = { stroke: colour("line"), width: 1 };
    const wholeSteps = [...Array(16).keys()].flatMap((n) => [1, 2, 5].map((m) => m * 10 ** n));
    /** @type {uPlot.Axis} */
    const values = {
      ...axis,
      grid: line,
      ticks: { show: false },
      space: 44,
      values: (_, splits) => (drawing().labels ?? numberLabels)(splits),
      size: (_, labels) => 14 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length)),
      ...(drawing().whole && { incrs: wholeSteps }),
    };
    const times = { space: 80, size: 44, grid: { show: false }, ticks: { ...line, size: 5 } };
    return {
      tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
      padding: show ? [12, 16, 0, 0] : [3, 0, 0, 0],
      legend: { show: false },
      cursor: { show, y: false, drag: { x: false, y: false }, bind: { dblclick: () => null } },
      series: [{}, ...drawing().series],
      axes: [{ ...axis, ...times, values: TIME_LABELS }, values],
      scales: {
        x: { range: () => drawing().range },
        y: {
          range: (_, least, most) =>
            drawing().fromZero || most == null
              ? [Math.min(0, least), most > 0 ? most * 1.08 : 1]
              : uPlot.rangeNum(least, most, 0.1, true),
        },
      },
      hooks: {
        draw: [(plot) => drawing().paint?.(plot)],
        setCursor: [(plot) => this.#describe(plot)],
      },
    };
  }

  /** @param {uPlot} plot */
  #describe({ cursor: { idx, left = 0 } }) {
    fill(this.#readout, idx != null && left >= 0 && this.#drawing?.describe?.(idx));
    const [room, width] = [this.surface.clientWidth, this.#readout.offsetWidth];
    const beside = left + 16 + width < room ? left + 16 : left - 16 - width;
    this.#readout.style.left = `${Math.max(Math.min(0, room - width), beside)}px`;
  }

  /** @param {KeyboardEvent} event */
  #step(event) {
    const [plot, times] = [this.#plot, this.#drawing?.data[0] ?? []];
    if (!plot || event.shiftKey || event.altKey || times.length === 0) return;
    const [at, last] = [plot.cursor.idx, times.length - 1];
    const index = {
      ArrowLeft: at == null ? last : Math.max(0, at - 1),
      ArrowRight: at == null ? 0 : Math.min(last, at + 1),
      Home: 0,
      End: last,
    }[event.key];
    if (index === undefined) return;
    event.preventDefault();
    plot.setCursor({ left: Math.max(0, plot.valToPos(times[index], "x")), top: 0 });
  }
}
