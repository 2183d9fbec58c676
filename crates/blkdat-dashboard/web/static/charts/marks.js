// Bars and lines for a Plot.

import { colour } from "./plot.js";

/** @import uPlot from "../vendor/uplot-1.6.32/uPlot.esm.js" */

/** Gives the scale and the cursor their values, and leaves the drawing to `paint`. */
const UNDRAWN = [{ paths: () => null, points: { show: false }, stroke: colour("mark") }];

/**
 * One bar for each period. Periods can be missing, so a bar's width comes from `period`.
 * @param {{time: number, value: number | null, partial?: boolean}[]} points
 * @param {number} period In seconds
 * @returns {Omit<import("./plot.js").Drawing, "range">}
 */
export function bars(points, period) {
  /** @param {uPlot} plot */
  function paint(plot) {
    const { ctx, bbox } = plot;
    const x = (/** @type {number} */ time) => plot.valToPos(time, "x", true);
    const y = (/** @type {number} */ value) => Math.round(plot.valToPos(value, "y", true));
    const room = x(period) - x(0);
    const width = Math.max(Math.round(devicePixelRatio), Math.round(room * (room > 4 ? 0.78 : 1)));
    const [full, partial] = [colour("mark")(), colour("mark-partial")()];
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    for (const point of points) {
      if (!point.value) continue;
      const height = y(0) - y(point.value) || 1;
      ctx.fillStyle = point.partial ? partial : full;
      ctx.fillRect(Math.round(x(point.time + period / 2) - width / 2), y(0), width, -height);
    }
    ctx.restore();
  }
  const middles = points.map(({ time }) => time + period / 2);
  const values = points.map(({ value }) => value);
  return { data: [middles, values], series: UNDRAWN, fromZero: true, paint };
}

/**
 * A line in one of the style sheet's colours.
 * @param {string} name
 * @param {boolean} [filled]
 * @returns {uPlot.Series}
 */
export function line(name, filled = false) {
  return {
    stroke: colour(name),
    width: 1.75,
    spanGaps: true,
    points: { show: (plot) => plot.data[0].length < 30, fill: colour(name) },
    ...(filled && { fill: colour("wash") }),
  };
}
