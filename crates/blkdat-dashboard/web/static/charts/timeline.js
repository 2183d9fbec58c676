// The chain's series and the prices, fetched and made ready to draw.

import { csvUrl, get } from "../api.js";
import { h } from "../dom.js";
import { date, decimal, minute, number, percent, roughCoins } from "../format.js";
import { amount, muted, unknown } from "../ui/text.js";
import uPlot from "../vendor/uplot-1.6.32/uPlot.esm.js";
import { bars, line } from "./marks.js";

/** @import {Schemas} from "../api.js" */
/** @import {View} from "../app.js" */
/** @import {Range} from "./zoom.js" */
/** @typedef {Schemas["Series"]["metric"]} Metric */
/** @typedef {Schemas["Series"]["by"]} Period */

/**
 * @typedef {object} Timeline
 * @property {Period} by
 * @property {import("./plot.js").Drawing} drawing
 * @property {[name: string, value: import("../dom.js").Child][]} figures The first sums it up
 * @property {import("../dom.js").Leaf[]} legend
 * @property {string} csv
 */

export const SECONDS = { minute: 60, hour: 3600, day: 86400 };
const COLOURS = 6;

/** @type {Record<Metric, {name: string, about: string, isAmount?: boolean}>} */
export const METRICS = {
  blocks: { name: "Blocks", about: "By the time in their headers" },
  transactions: { name: "Transactions", about: "Coinbases included" },
  new_coins: { name: "New coins", about: "What the coinbases pay, less the fees", isAmount: true },
  volume: {
    name: "Volume",
    about: "What all but the coinbases pay, change included",
    isAmount: true,
  },
  fees: { name: "Fees", about: "What transactions leave to the miners", isAmount: true },
};

/** The whole periods that a range touches. @param {Range} range @param {Period} by @returns {Range} */
function widen([from, to], by) {
  const period = SECONDS[by];
  return [Math.floor(from / period) * period, Math.ceil(to / period) * period];
}

/** The hours that cover all of some data. @param {{first_time: number, last_time: number}[]} parts */
export function extent(parts) {
  const first = Math.min(...parts.map((part) => part.first_time));
  return widen([first, Math.max(...parts.map((part) => part.last_time)) + 1], "hour");
}

/**
 * The range of the chain's charts. Regtest's genesis block is years older than any chain on it and
 * would leave them nearly empty, so they start after it, and `note` says so.
 * @param {View} view
 */
export async function chainExtent({ status, signal }) {
  const all = { whole: extent([status]), note: "" };
  if (!status.network.endsWith("regtest") || status.first_height > 0) return all;
  const { points } = await get("/api/series/{metric}", { metric: "blocks", by: "day" }, signal);
  const [genesis, next] = points;
  if (!next || genesis[1] !== 1 || next[0] - genesis[0] < 365 * SECONDS.day) return all;
  return {
    whole: extent([{ ...status, first_time: next[0] }]),
    note: ` Charts leave out the genesis block of ${date(genesis[0])}.`,
  };
}

/** The period for a small picture of a range. @param {Range} range @returns {Period} */
export function coarse([from, to]) {
  if (to - from > 20 * SECONDS.day) return "day";
  return to - from > 12 * SECONDS.hour ? "hour" : "minute";
}

/** @param {number} time @param {Period} by */
const periodName = (time, by) =>
  h("div", {}, muted(`${by === "day" ? date(time) : minute(time)} UTC`));

/** @param {string} colour @param {import("../dom.js").Child} text */
const keyed = (colour, text) => h("div", { class: `key ${colour}` }, text);

/**
 * @param {View} view
 * @param {Metric} metric
 * @param {Range} range
 * @param {Period} [period] By default the range decides
 * @returns {Promise<Timeline>}
 */
export async function chainTimeline({ status, signal }, metric, range, period) {
  const asked = { metric, from: range[0], to: range[1] - 1, by: period };
  const { by, points, partial } = await get("/api/series/{metric}", asked, signal);
  const { isAmount } = METRICS[metric];
  /** @param {import("../format.js").Satoshis | null} value */
  const show = (value) => {
    if (isAmount) return amount(value, status.unit);
    return value === null ? unknown() : number(BigInt(value));
  };
  const partialTimes = new Set(partial);
  const marks = points.map(([time, value]) => ({
    time,
    value: value === null ? null : isAmount ? roughCoins(value) : Number(value),
    partial: partialTimes.has(time),
  }));
  const known = points.flatMap(([, value]) => (value === null ? [] : [BigInt(value)]));
  const gaps = points.length - known.length;
  const highest = known.toSorted((a, b) => Number(b - a))[0] ?? 0n;
  return {
    by,
    csv: csvUrl("/api/series/{metric}", asked),
    drawing: {
      ...bars(marks, SECONDS[by]),
      range: widen(range, by),
      whole: !isAmount,
      describe: (index) => [
        periodName(points[index][0], by),
        h("strong", {}, show(points[index][1])),
        marks[index].partial && muted(" (partial)"),
      ],
    },
    figures: [
      ["Total", show(gaps > 0 ? null : known.reduce((sum, each) => sum + each, 0n))],
      [`Highest ${by}`, show(gaps > 0 ? null : highest)],
    ],
    legend: [
      marks.some((mark) => mark.partial) &&
        keyed("partial", `Partial ${by}: the source does not cover all of it`),
      status.ranges.length > 1 &&
        h("div", {}, `The source lacks some heights, so ${by}s next to a hole can be short`),
      gaps > 0 && h("div", {}, `Unknown for ${number(gaps)} of the ${by}s`),
    ],
  };
}

/**
 * One currency's price or, without one, each currency's change since the start of the range.
 * @param {View} view
 * @param {string | undefined} currency
 * @param {Range} range
 * @param {Period} [period]
 * @returns {Promise<Timeline>}
 */
export async function priceTimeline({ signal }, currency, range, period) {
  const asked = { currency, from: range[0], to: range[1] - 1, by: period };
  const { by, series } = await get("/api/prices", asked, signal);
  const lines = series
    .map(({ currency, points }, index) => ({
      currency,
      points,
      colour: `series-${index % COLOURS}`,
    }))
    .filter(({ points }) => points.length > 0)
    .map((each) => ({
      ...each,
      prices: new Map(each.points),
      last: each.points[each.points.length - 1][1],
      change: (/** @type {number} */ price) => (price / each.points[0][1] - 1) * 100,
    }));
  const half = SECONDS[by] / 2;
  const tables = lines.map(
    ({ points, change }) =>
      /** @type {uPlot.AlignedData} */ ([
        points.map(([time]) => time + half),
        points.map(([, price]) => (currency ? price : change(price))),
      ]),
  );
  /** @type {uPlot.AlignedData} */
  const data = tables.length > 0 ? uPlot.join(tables) : [[]];
  /** @param {typeof lines[number]} each @param {number} price */
  const quote = (each, price) => [
    decimal(price),
    h("span", { class: "unit" }, ` ${each.currency}  ${percent(each.change(price))}`),
  ];
  return {
    by,
    csv: csvUrl("/api/prices", asked),
    drawing: {
      data,
      series: lines.map(({ colour }) => line(colour, Boolean(currency))),
      range: widen(range, by),
      labels: currency ? undefined : (values) => values.map(percent),
      describe: (index) => {
        const time = data[0][index] - half;
        const quotes = lines.map((each) => {
          const price = each.prices.get(time);
          return price !== undefined && keyed(each.colour, h("strong", {}, quote(each, price)));
        });
        return [periodName(time, by), ...quotes];
      },
    },
    figures: lines.map((each) => [`Last in ${each.currency}`, quote(each, each.last)]),
    legend: currency ? [] : lines.map((each) => keyed(each.colour, each.currency)),
  };
}
