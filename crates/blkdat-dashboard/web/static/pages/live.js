// The mempool as it fills.

import { csvUrl } from "../api.js";
import { bars } from "../charts/marks.js";
import { Plot } from "../charts/plot.js";
import { fill, h, set } from "../dom.js";
import { listen } from "../events.js";
import { clock, counted, number, roughCoins } from "../format.js";
import { Feed } from "../ui/feed.js";
import { card, download, heading, missing, row } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { amount, heightLink, muted, prose } from "../ui/text.js";

/** @import {Schemas} from "../api.js" */
/** @import {Page, View} from "../app.js" */
/** @typedef {Schemas["Activity"]} Activity */

const SECONDS_SHOWN = 120;

/**
 * A chart that scrolls with the seconds.
 * @param {AbortSignal} signal
 * @param {string} title
 * @param {{value: (second: Activity) => number, show: (second: Activity) => string | Node, whole: boolean}} measure
 */
function scrolling(signal, title, { value, show, whole }) {
  const plot = new Plot(signal, title);
  const actions = download(csvUrl("/api/live/activity", {}), title);
  /** @param {Activity[]} seconds */
  const draw = (seconds) => {
    const end = (seconds.at(-1)?.time ?? Math.floor(Date.now() / 1000)) + 1;
    plot.draw({
      ...bars(
        seconds.map((second) => ({ time: second.time, value: value(second) })),
        1,
      ),
      range: [end - SECONDS_SHOWN, end],
      whole,
      describe: (index) =>
        seconds[index] && [
          h("div", {}, muted(`${clock(seconds[index].time)} UTC`)),
          h("strong", {}, show(seconds[index])),
        ],
    });
  };
  return {
    draw,
    element: card({ title, actions }, h("div", { class: "scrolling" }, plot.element)),
  };
}

/** @param {Schemas["Statistics"]} statistics @param {string} unit */
function summary({ volume, fees }, unit) {
  /** @param {import("../format.js").Satoshis | null} value */
  const cell = (value) => (value === null ? muted("none") : amount(value));
  /** @type {[string, (of: Schemas["Summary"]) => import("../format.js").Satoshis | null][]} */
  const measures = [
    ["Total", ({ total }) => total],
    ["Mean", ({ mean }) => mean && Math.round(mean)],
    ["Least", ({ min }) => min],
    ["Most", ({ max }) => max],
  ];
  return table(measures, [
    ["Measure", "", ([name]) => name],
    [`Volume (${unit})`, "end", ([, measure]) => cell(measure(volume))],
    [`Fees (${unit})`, "end", ([, measure]) => cell(measure(fees))],
  ]);
}

/** @param {View} view @returns {Promise<Page>} */
export async function live({ status, signal }) {
  if (!status.live) return { title: "Live", content: [heading("Live"), missing(status, "live")] };
  const { unit } = status;
  const charts = [
    scrolling(signal, "Transactions each second", {
      value: ({ count }) => count,
      show: ({ count }) => number(count),
      whole: true,
    }),
    scrolling(signal, `${unit} paid each second`, {
      value: ({ volume }) => roughCoins(volume),
      show: ({ volume }) => amount(volume, unit),
      whole: false,
    }),
  ];
  const feed = new Feed(unit);
  const [height, count, statistics] = [h("span"), h("span"), h("div")];
  const connection = h("span", { class: "badge connection", role: "status" }, "Connecting");
  const outage = h("p", { class: "caveat", hidden: true });
  /** @type {Activity[]} */
  let seconds = [];

  /** @param {string} state @param {string | null} [why] */
  function report(state, why) {
    if (connection.textContent !== state)
      set(fill(connection, state), { "data-up": state === "Connected" });
    fill(outage, why && prose(why)).hidden = !why;
  }

  /** @param {Schemas["Tick"] | Schemas["Live"]} update @param {Activity[]} activity */
  function refresh({ node, statistics: figures }, activity) {
    seconds = activity.slice(-SECONDS_SHOWN);
    for (const chart of charts) chart.draw(seconds);
    fill(count, counted(figures.count, "transaction"));
    fill(statistics, summary(figures, unit));
    report(node.connected ? "Connected" : "Waiting for the node", node.message);
  }

  listen(
    signal,
    {
      tip: (tip) => fill(height, heightLink(tip.height)),
      snapshot: (all) => {
        refresh(all, all.activity);
        feed.add(all.transactions);
      },
      tick: (tick) =>
        refresh(tick, [...seconds.filter(({ time }) => time < tick.activity.time), tick.activity]),
      transactions: ({ rows }) => feed.add(rows),
    },
    () => report("Reconnecting", "The server does not answer, so these figures stand still."),
  );
  fill(height, heightLink(status.tip.height));
  const feedCsv = download(
    csvUrl("/api/live/transactions", {}),
    "the last two minutes' transactions",
  );
  return {
    title: "Live",
    content: [
      heading(
        ["Live ", connection],
        ["Transactions as they enter the node's mempool. The newest block is ", height, "."],
      ),
      outage,
      row(
        "thirds",
        charts.map((chart) => chart.element),
        card(
          {
            title: "Last ten minutes",
            note: count,
            actions: download(csvUrl("/api/live/statistics", {}), "the statistics"),
          },
          statistics,
        ),
      ),
      card({ title: "Feed", actions: [feed.pause, feedCsv] }, feed.element),
    ],
  };
}
