// The list of arriving transactions, newest first. Each row opens to show its parties.

import { h } from "../dom.js";
import { clock, number } from "../format.js";
import { accountLink, amount, change, muted } from "./text.js";

/** @import {Schemas} from "../api.js" */
/** @typedef {Schemas["LiveTransaction"]} Arrival */

const MOST_ROWS = 50;

/** @param {string} name @param {Schemas["Party"][]} listed @param {number} count @param {bigint} sign */
function parties(name, listed, count, sign) {
  const items = listed.map(({ address, value }) => {
    const who = h("div", {}, address ? accountLink(address, { address }) : muted("No address"));
    return h("li", { class: "party" }, who, change(value === null ? null : sign * BigInt(value)));
  });
  const more =
    count > listed.length && h("li", {}, muted(`and ${number(count - listed.length)} more`));
  return h("div", {}, h("h3", {}, name), h("ul", { "aria-label": name }, items, more));
}

/** @param {Arrival} arrival */
function feedRow({
  txid,
  first_seen,
  output_value,
  fee,
  inputs,
  outputs,
  input_count,
  output_count,
}) {
  const cells = [clock(first_seen), h("code", {}, txid), amount(output_value), amount(fee)];
  return h(
    "details",
    { "data-txid": txid },
    h(
      "summary",
      {},
      cells.map((cell) => h("span", {}, cell)),
    ),
    h(
      "div",
      { class: "opened" },
      parties("From", inputs, input_count, -1n),
      parties("To", outputs, output_count, 1n),
      h("a", { href: `/transaction/${txid}` }, "Open the transaction"),
    ),
  );
}

export class Feed {
  #rows = h("div", { class: "arrivals" });
  /** What has arrived during a pause, or null while there is none. @type {Arrival[] | null} */
  #held = null;
  pause = h(
    "button",
    { class: "button small", type: "button", click: () => this.#toggle() },
    "Pause",
  );

  /** @param {string} unit */
  constructor(unit) {
    const names = ["Time (UTC)", "Transaction", `Amount (${unit})`, `Fee (${unit})`];
    const head = h(
      "div",
      { class: "names" },
      names.map((name) => h("span", {}, name)),
    );
    const waiting = h("p", { class: "empty" }, "Waiting for the next transaction.");
    this.element = h("div", { class: "feed" }, head, this.#rows, waiting);
  }

  /** @param {Arrival[]} arrivals Newest first; those that are listed already are passed over */
  add(arrivals) {
    if (this.#held) {
      this.#held = [...arrivals, ...this.#held].slice(0, MOST_ROWS);
      return;
    }
    const rows = () => [...this.#rows.querySelectorAll("details")];
    const listed = new Set(rows().map((row) => row.dataset.txid));
    const fresh = new Map(
      arrivals.filter(({ txid }) => !listed.has(txid)).map((each) => [each.txid, each]),
    );
    this.#rows.prepend(...[...fresh.values()].map(feedRow));
    for (const row of rows().slice(MOST_ROWS)) {
      if (!row.open && !row.matches(":focus-within")) row.remove();
    }
  }

  #toggle() {
    const held = this.#held;
    this.#held = held ? null : [];
    this.pause.textContent = held ? "Pause" : "Resume";
    if (held) this.add(held);
  }
}
