// Tables, and the paging of long lists.

import { Problem } from "../api.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { changed, withQuery } from "../router.js";
import { download, linkButton } from "./layout.js";

export const PAGE = 25;

/** The most rows that the server puts in one download. */
const CSV_ROWS = 10_000;

/**
 * `kind` has class names: `end` aligns numbers, `grow` takes the spare width, and `extra` is left
 * out on a phone.
 * @template Row
 * @typedef {[name: string, kind: string, cell: (row: Row, index: number) => import("../dom.js").Child]} Column
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {string} [whenEmpty]
 */
export function table(rows, columns, whenEmpty = "There is nothing on this page.") {
  if (rows.length === 0) return h("p", { class: "empty" }, whenEmpty);
  const head = columns.map(([name, kind]) => h("th", { class: kind, scope: "col" }, name));
  const body = rows.map((row, index) =>
    h(
      "tr",
      {},
      columns.map(([, kind, cell]) => h("td", { class: kind }, cell(row, index))),
    ),
  );
  return h(
    "div",
    { class: "table" },
    h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body)),
  );
}

/**
 * The rows to skip, as a view's URL gives them.
 * @param {URLSearchParams} query
 * @param {string} [name]
 */
export function offsetIn(query, name = "offset") {
  const text = query.get(name) ?? "0";
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new Problem("That is not a valid request", `\`${name}\` must be a whole number.`);
}

/** @param {string} place @param {HTMLElement[]} buttons */
export const pagerBar = (place, buttons) =>
  h("nav", { class: "pager", "aria-label": "Pages" }, h("span", {}, place), buttons);

/**
 * Links to the other pages of a list, if it has any.
 * @param {{total: number, offset: number}} list
 * @param {string} [name] Of the parameter that has the offset
 * @param {number} [size]
 */
export function pager({ total, offset }, name = "offset", size = PAGE) {
  if (total <= size && offset === 0) return null;
  const last = Math.max(0, Math.ceil(total / size) - 1) * size;
  const to = (/** @type {number} */ start) => changed({ [name]: start || null });
  const shown =
    offset < total ? `${number(offset + 1)}–${number(Math.min(offset + size, total))}` : "None";
  return pagerBar(`${shown} of ${number(total)}`, [
    linkButton("First", offset > 0 && to(0)),
    linkButton("Previous", offset > 0 && to(Math.min(last, Math.max(0, offset - size)))),
    linkButton("Next", offset + size < total && to(offset + size)),
    linkButton("Last", offset < last && to(last)),
  ]);
}

/**
 * Downloads a whole list or, if it is too long for that, says so and starts at the present page.
 * @param {string} href
 * @param {string} what
 * @param {number} total
 * @param {Parameters<typeof withQuery>[1]} page The API's parameters for the present page
 */
export function listDownload(href, what, total, page) {
  if (total <= CSV_ROWS) return download(href, what);
  const fromHere = href + withQuery("", page).replace("?", "&");
  return download(fromHere, what, `CSV (up to ${number(CSV_ROWS)} rows from here)`);
}
