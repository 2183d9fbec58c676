// Addresses by balance. The URL has only a range; one that is a bucket is drilled into.

import { csvUrl, get, Problem } from "../api.js";
import { histogram } from "../charts/histogram.js";
import { h } from "../dom.js";
import { COIN, counted, number, parseCoins, plainCoins, shortCoins } from "../format.js";
import { changed, navigate, withQuery } from "../router.js";
import { card, download, heading, linkButton, missing, row } from "../ui/layout.js";
import { listDownload, offsetIn, PAGE, pagerBar, table } from "../ui/table.js";
import { accountLink, amount, heightLink, muted } from "../ui/text.js";

/** @import {Page, View} from "../app.js" */
/** @typedef {{min?: bigint, below?: bigint}} Bounds In satoshis */

const WIDTHS = /** @type {const} */ ([1000, 100, 10, 1]);
const MOST_ROWS = 1000;
const NOT_COINS = "A balance is a number of coins with up to eight decimals, such as `0.5`.";

/** @param {URLSearchParams} query @returns {Bounds} */
function boundsIn(query) {
  const [min, below] = ["from", "below"].map((name) => {
    const text = query.get(name);
    const satoshis = text === null ? undefined : parseCoins(text);
    if (satoshis === null) throw new Problem("That is not a valid request", NOT_COINS);
    return satoshis;
  });
  return { min, below };
}

/** @param {bigint} [satoshis] */
const field = (satoshis) => (satoshis === undefined ? "" : plainCoins(satoshis));

/** @param {Bounds} bounds */
const boundsUrl = ({ min, below }) =>
  withQuery("/wallets", { from: field(min), below: field(below) });

/** @param {Bounds} bounds */
const boundsName = ({ min = 0n, below }) =>
  below === undefined ? `${shortCoins(min)} or more` : `${shortCoins(min)}–${shortCoins(below)}`;

/** The buckets that lead to a range, widest first; none if it is not a bucket. @param {Bounds} bounds @returns {Bounds[]} */
function trailTo({ min = 0n, below }) {
  const around = WIDTHS.map((coins) => {
    const width = BigInt(coins) * COIN;
    return { min: min - (min % width), below: min - (min % width) + width };
  });
  return around.slice(0, around.findIndex((each) => each.min === min && each.below === below) + 1);
}

/** @param {View} view @param {Bounds} bounds */
async function distribution({ status, signal }, bounds) {
  const trail = trailTo(bounds);
  const depth = Math.min(trail.length, WIDTHS.length - 1);
  const asked = { width: WIDTHS[depth], ...trail[depth - 1] };
  const { rows, total } = await get("/api/buckets", asked, signal);
  const crumbs = [{}, ...trail].map((step, index) => {
    const current = boundsUrl(step) === boundsUrl(bounds) && "true";
    return h(
      "a",
      { href: boundsUrl(step), "aria-current": current },
      index === 0 ? "All" : boundsName(step),
    );
  });
  const bars = rows.map(({ lower, upper, script_count: count, balance }) => {
    const bucket = { min: BigInt(lower), below: BigInt(upper) };
    const [name, href] = [boundsName(bucket), boundsUrl(bucket)];
    const label = `${name} ${status.unit}: ${counted(count, "address", "addresses")} with ${shortCoins(balance)} ${status.unit}`;
    return { name, count, label, href, current: href === boundsUrl(bounds) };
  });
  return card(
    {
      title: "Addresses by balance",
      note: `In steps of ${number(asked.width)} ${status.unit}. Choose a bar to look inside it.`,
      actions: download(csvUrl("/api/buckets", asked), "these counts"),
    },
    h("nav", { class: "crumbs", "aria-label": "Buckets" }, crumbs),
    bars.length > 0
      ? histogram(bars, "Addresses")
      : h("p", { class: "empty" }, "This bucket is empty."),
    total > rows.length &&
      h(
        "p",
        { class: "empty" },
        `These are the lowest ${number(rows.length)} of ${number(total)} buckets.`,
      ),
  );
}

/**
 * How many addresses a range has. Whole coins are summed from the buckets; any other range is
 * counted only as far as one request lists it.
 * @param {View} view
 * @param {Bounds} bounds
 */
async function countIn({ signal }, bounds) {
  const ends = [bounds.min ?? 0n, bounds.below ?? 0n];
  const width = WIDTHS.find((coins) => ends.every((end) => end % (BigInt(coins) * COIN) === 0n));
  const buckets = width && (await get("/api/buckets", { width, ...bounds }, signal));
  if (buckets && buckets.rows.length === buckets.total) {
    return { count: buckets.rows.reduce((sum, each) => sum + each.script_count, 0), exact: true };
  }
  const { rows, next } = await get("/api/balances", { ...bounds, limit: MOST_ROWS }, signal);
  return { count: rows.length, exact: next === null };
}

/** @param {Bounds} bounds @param {string} unit */
function rangeForm({ min, below }, unit) {
  const rules = {
    inputmode: "decimal",
    autocomplete: "off",
    pattern: "\\s*(\\d+\\.?\\d{0,8}|\\.\\d{1,8})\\s*",
    title: "Coins, with up to eight decimals",
  };
  const from = h("input", { name: "from", value: field(min), placeholder: "0", ...rules });
  const to = h("input", { name: "below", value: field(below), placeholder: "No limit", ...rules });
  /** @param {Event} event */
  const submit = (event) => {
    event.preventDefault();
    navigate(withQuery("/wallets", { from: from.value.trim(), below: to.value.trim() }));
  };
  return h(
    "form",
    { class: "fields", submit },
    h("label", {}, `From (${unit})`, from),
    h("label", {}, `Below (${unit})`, to),
    h("button", { class: "button primary", type: "submit" }, "Find"),
  );
}

/** @param {View} view @param {Bounds} bounds */
async function addresses(view, bounds) {
  const { query, status, signal } = view;
  const cursor = query.get("cursor") ?? undefined;
  const offset = cursor ? offsetIn(query) : 0;
  const start = performance.now();
  const [{ rows, next }, { count, exact }] = await Promise.all([
    get("/api/balances", { ...bounds, cursor, limit: PAGE }, signal),
    countIn(view, bounds),
  ]);
  const elapsed = Math.max(1, Math.round(performance.now() - start));
  const isAll = bounds.min === undefined && bounds.below === undefined;
  return card(
    {
      title: isAll ? "Rich list" : `Balances of ${boundsName(bounds)} ${status.unit}`,
      note: `${exact ? "" : "More than "}${counted(count, "address", "addresses")}, found in ${number(elapsed)} ms`,
      actions: listDownload(
        csvUrl("/api/balances", bounds),
        "these balances",
        exact ? count : Number.POSITIVE_INFINITY,
        { cursor },
      ),
    },
    rangeForm(bounds, status.unit),
    table(
      rows,
      [
        ["#", "end", (_, index) => muted(number(offset + index + 1))],
        ["Address", "grow", (each) => accountLink(each.account, each)],
        ["Last block", "end extra", (each) => heightLink(each.last_height)],
        [`Balance (${status.unit})`, "end", (each) => amount(each.balance)],
      ],
      "No address has a balance in this range.",
    ),
    (cursor || next) &&
      pagerBar(`${number(offset + 1)}–${number(offset + rows.length)}`, [
        linkButton("First", Boolean(cursor) && boundsUrl(bounds)),
        linkButton("Next", next && changed({ cursor: next, offset: offset + rows.length })),
      ]),
  );
}

/** @param {View} view @returns {Promise<Page>} */
export async function wallets(view) {
  const { status } = view;
  const bounds = boundsIn(view.query);
  const lead = `Balances at height ${number(status.tip.height)}. A script without an address counts as one, and addresses are not grouped by owner.`;
  const body = status.whole_history
    ? row("lopsided", await Promise.all([distribution(view, bounds), addresses(view, bounds)]))
    : missing(status, "history");
  return { title: "Wallets", content: [heading("Wallets", status.whole_history && lead), body] };
}
