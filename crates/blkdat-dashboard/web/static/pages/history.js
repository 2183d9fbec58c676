// One series over time, to zoom into.

import { Problem } from "../api.js";
import {
  chainExtent,
  chainTimeline,
  coarse,
  extent,
  METRICS,
  priceTimeline,
  SECONDS,
} from "../charts/timeline.js";
import { confine, ZoomChart } from "../charts/zoom.js";
import { h } from "../dom.js";
import { minute, urlTime } from "../format.js";
import { changed, navigate, withQuery } from "../router.js";
import { card, caveats, choice, download, figures, heading, missing } from "../ui/layout.js";

/** @import {Page, View} from "../app.js" */
/** @import {Metric, Period, Timeline} from "../charts/timeline.js" */
/** @import {Range} from "../charts/zoom.js" */

/**
 * @typedef {object} Subject
 * @property {string} name
 * @property {string} about
 * @property {string} [unit]
 * @property {Range} whole
 * @property {(range: Range, by?: Period) => Promise<Timeline>} load
 * @property {HTMLElement} [variants]
 */

/** @type {[text: string, label: string, seconds: number][]} */
const LENGTHS = [
  ["1h", "1 hour", SECONDS.hour],
  ["1d", "1 day", SECONDS.day],
  ["1w", "1 week", 7 * SECONDS.day],
  ["1m", "1 month", 30 * SECONDS.day],
  ["1y", "1 year", 365 * SECONDS.day],
];

/** @param {View} view @param {Metric} metric @returns {Promise<Subject>} */
async function chainSubject(view, metric) {
  const { name, about, isAmount } = METRICS[metric];
  const unit = isAmount ? view.status.unit : undefined;
  const { whole, note } = await chainExtent(view);
  return {
    name,
    about: `${about}.${note}`,
    unit,
    whole,
    load: (range, by) => chainTimeline(view, metric, range, by),
  };
}

/** @param {View} view @returns {Subject} */
function priceSubject(view) {
  const codes = view.status.prices.map(({ currency }) => currency);
  const asked = view.query.get("currency") ?? (codes.length > 1 ? "all" : codes[0]);
  const currency = asked === "all" ? undefined : asked;
  const choices = [...codes, "all"].map((code) => ({
    text: code === "all" ? "All, as % change" : code,
    href: changed({ currency: code }),
    current: code === asked,
  }));
  return {
    name: "Price",
    about: currency
      ? "The mean of trades, weighted by volume."
      : "The change since the start of the range.",
    unit: currency,
    whole: extent(view.status.prices),
    load: (range, by) => priceTimeline(view, currency, range, by),
    variants: choice("Currency", choices),
  };
}

/** @param {URLSearchParams} query @param {Range} whole */
function rangeIn(query, whole) {
  const [from, to] = ["from", "to"].map((name, end) => {
    const text = query.get(name);
    if (text === null) return whole[end];
    // Without an offset, a time of day would be read in the browser's own zone.
    const time = /^\d{4}-\d\d-\d\d(T[\d:]+Z)?$/.test(text) ? Date.parse(text) : Number.NaN;
    if (!Number.isNaN(time)) return time / 1000;
    throw new Problem(
      "That is not a valid request",
      `\`${name}\` must be a time such as \`2021-12-31T23:00Z\`.`,
    );
  });
  const [start, end] = [Math.max(from, whole[0]), Math.min(to, whole[1])];
  if (start < end) return confine([start, end], whole);
  throw new Problem(
    "Nothing in that range",
    `The data runs from ${minute(whole[0])} to ${minute(whole[1])} UTC.`,
  );
}

/** @param {Range} range @param {Range} whole */
function rangeUrl([from, to], whole) {
  const isWhole = from === whole[0] && to === whole[1];
  return changed({
    from: isWhole ? null : urlTime(from),
    to: isWhole ? null : urlTime(to),
    by: null,
  });
}

/** @param {Range} range @param {Range} whole */
function rangeButtons([from, to], whole) {
  const all = whole[1] - whole[0];
  const lengths = LENGTHS.map(([text, label, seconds]) => ({
    text,
    label,
    href: seconds < all && rangeUrl(confine([to - seconds, to], whole), whole),
    current: seconds < all && seconds === to - from,
  }));
  return choice("Range", [
    ...lengths,
    { text: "All", href: rangeUrl(whole, whole), current: to - from === all },
  ]);
}

/** The resolution follows the range, unless a coarser one is chosen. @param {Range} range @param {Period} shown */
function periodButtons([from, to], shown) {
  const mostDays = { minute: 10, hour: 60, day: Number.POSITIVE_INFINITY };
  const choices = Object.entries(mostDays).map(([by, days]) => ({
    text: by[0].toUpperCase() + by.slice(1),
    href: to - from <= days * SECONDS.day && changed({ by }),
    current: by === shown,
  }));
  return choice("Resolution", choices);
}

/** @param {View} view @param {Subject} subject */
async function chartCard({ query, signal }, { name, about, unit, whole, load, variants }) {
  const range = rangeIn(query, whole);
  const period = /** @type {Period | undefined} */ (query.get("by") ?? undefined);
  const [timeline, overview] = await Promise.all([load(range, period), load(whole, coarse(whole))]);
  const { by, drawing, legend } = timeline;
  const title = `${name} by ${by}${unit ? `, in ${unit}` : ""}`;
  const chart = new ZoomChart(signal, title, drawing.range, whole, (chosen) =>
    navigate(rangeUrl(chosen, whole)),
  );
  chart.main.draw(drawing);
  chart.overview.draw({ ...overview.drawing, range: whole });
  if (drawing.data[0].length === 0)
    chart.main.surface.append(h("p", { class: "empty" }, "Nothing in this range."));
  const span = `${minute(range[0])} to ${minute(range[1])} UTC`;
  return card(
    { title, note: `${span}. ${about}`, actions: download(timeline.csv, "this chart") },
    h(
      "div",
      { class: "toolbar" },
      figures(...timeline.figures),
      h(
        "div",
        { class: "actions" },
        variants,
        rangeButtons(range, whole),
        periodButtons(range, by),
      ),
    ),
    chart.element,
    h(
      "div",
      { class: "legend" },
      legend,
      h("div", { class: "hint" }, "Drag to zoom. Keys: ← → values, + − zoom, Shift ← → pan, 0 all"),
    ),
  );
}

/** @param {View} view @returns {Promise<Page>} */
export async function historyPage(view) {
  const { status, query } = view;
  const id = view.id || "transactions";
  const isPrices = id === "prices";
  if (!isPrices && !Object.hasOwn(METRICS, id))
    throw new Problem("Page not found", "There is no such series.");
  const names = [
    ...Object.entries(METRICS).map(([key, { name }]) => [key, name]),
    ["prices", "Prices"],
  ];
  const kept = { from: query.get("from"), to: query.get("to"), by: query.get("by") };
  const tabs = names.map(([key, text]) => ({
    text,
    // Prices can cover other times than the chain does.
    href: withQuery(`/history/${key}`, isPrices === (key === "prices") ? kept : {}),
    current: key === id,
  }));
  const subject = () =>
    isPrices ? priceSubject(view) : chainSubject(view, /** @type {Metric} */ (id));
  return {
    title: `${tabs.find((tab) => tab.current)?.text} over time`,
    content: [
      heading("History", null, choice("Series", tabs, "tabs")),
      ...(id === "fees" || id === "new_coins" ? caveats(status, "spent_outputs") : []),
      (isPrices && missing(status, "prices")) || (await chartCard(view, await subject())),
    ],
  };
}
