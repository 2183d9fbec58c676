// The overview: the chain in figures, a picture of each series, and the newest blocks.

import { csvUrl, get } from "../api.js";
import { Plot } from "../charts/plot.js";
import {
  chainExtent,
  chainTimeline,
  coarse,
  extent,
  METRICS,
  priceTimeline,
} from "../charts/timeline.js";
import { h } from "../dom.js";
import { listen } from "../events.js";
import { counted, date, minute, number } from "../format.js";
import { navigate } from "../router.js";
import { card, caveats, figures, heading, missing, row } from "../ui/layout.js";
import { listDownload, offsetIn, pager, table } from "../ui/table.js";
import { accountLink, amount, heightLink } from "../ui/text.js";

/** @import {Page, View} from "../app.js" */
/** @import {Metric, Timeline} from "../charts/timeline.js" */

const ROWS = 8;

/** @param {View} view @param {string} name @param {string} href @param {Timeline} timeline */
function thumbnail({ signal }, name, href, { drawing, figures, by }) {
  const plot = new Plot(signal);
  plot.draw(drawing);
  const head = h("div", {}, h("h2", {}, name), h("span", { class: "note" }, `by ${by}`));
  return h(
    "a",
    { class: "card thumbnail", href },
    head,
    h("strong", {}, figures[0]?.[1]),
    plot.element,
  );
}

/** @param {View} view @param {Metric} metric @param {import("../charts/zoom.js").Range} whole */
async function chainThumbnail(view, metric, whole) {
  const timeline = await chainTimeline(view, metric, whole, coarse(whole));
  return thumbnail(view, METRICS[metric].name, `/history/${metric}`, timeline);
}

/** @param {View} view */
async function priceThumbnail(view) {
  const [first] = view.status.prices;
  if (!first) return missing(view.status, "prices");
  const whole = extent([first]);
  const timeline = await priceTimeline(view, first.currency, whole, coarse(whole));
  return thumbnail(view, "Price", "/history/prices", timeline);
}

/** @param {View} view */
async function newestBlocks({ query, status, signal }) {
  const offset = offsetIn(query);
  const blocks = await get("/api/blocks", { offset, limit: ROWS }, signal);
  const csv = listDownload(csvUrl("/api/blocks", {}), "the blocks", blocks.total, { offset });
  return card(
    { title: "Newest blocks", actions: csv },
    table(blocks.rows, [
      ["Height", "", (block) => heightLink(block.height)],
      ["Time (UTC)", "", (block) => minute(block.time)],
      ["Transactions", "end", (block) => number(block.transaction_count)],
      [`Fees (${status.unit})`, "end extra", (block) => amount(block.fees)],
    ]),
    pager(blocks, "offset", ROWS),
  );
}

/** @param {View} view */
async function largestBalances({ status, signal }) {
  if (!status.whole_history) return missing(status, "history");
  const { rows } = await get("/api/balances", { limit: ROWS }, signal);
  const total = status.funded_script_count ?? 0;
  return card(
    {
      title: "Largest balances",
      actions: listDownload(csvUrl("/api/balances", {}), "the balances", total, {}),
    },
    table(
      rows,
      [
        ["Address", "grow", (each) => accountLink(each.account, each)],
        [`Balance (${status.unit})`, "end", (each) => amount(each.balance)],
      ],
      "No address has a balance yet.",
    ),
    h(
      "div",
      { class: "pager" },
      h("span"),
      h("a", { class: "button", href: "/wallets" }, "All wallets"),
    ),
  );
}

/** @param {View} view @returns {Promise<Page>} */
export async function home(view) {
  const { status, signal } = view;
  const metrics = /** @type {Metric[]} */ (Object.keys(METRICS));
  const { whole, note } = await chainExtent(view);
  const [blocks, balances, ...thumbnails] = await Promise.all([
    newestBlocks(view),
    largestBalances(view),
    ...metrics.map((metric) => chainThumbnail(view, metric, whole)),
    priceThumbnail(view),
  ]);
  listen(signal, {
    tip: (tip) => {
      if (tip.block_hash !== status.tip.block_hash && location.pathname === "/")
        navigate(location.href);
    },
  });
  const holes = status.ranges.length - 1;
  const span = `${number(status.first_height)}–${number(status.tip.height)}`;
  const heights = holes > 0 ? `${span} (with ${counted(holes, "hole")})` : span;
  return {
    title: "Overview",
    content: [
      heading(
        "Overview",
        `Blocks ${heights} of ${status.network}, from ${date(whole[0])} to ${date(status.last_time)}.${note}`,
      ),
      ...caveats(status, "updates", "spent_outputs"),
      figures(
        ["Height", heightLink(status.tip.height)],
        ["Newest block", [minute(status.tip.time), h("span", { class: "unit" }, " UTC")]],
        status.funded_script_count !== null && [
          "Funded addresses",
          number(status.funded_script_count),
        ],
        status.supply !== null && ["Unspent coins", amount(status.supply, status.unit)],
      ),
      row("thirds", thumbnails),
      row("halves", blocks, balances),
    ],
  };
}
