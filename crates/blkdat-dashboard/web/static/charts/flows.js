// Who paid an address and whom it paid, as ribbons whose widths are the amounts.

import { h, svg } from "../dom.js";
import { counted } from "../format.js";
import { accountLink, amount, muted } from "../ui/text.js";

/** @typedef {import("../api.js").Schemas["Counterparty"]} Counterparty */

/** A party's height in the picture's own units, which are stretched to fit the lists. */
const ROW = 48;

/** @param {Counterparty[]} parties */
const sum = (parties) => parties.reduce((total, { value }) => total + Number(value), 0);

/**
 * Ribbons from a list on the left to a stack on the right.
 * @param {Counterparty[]} parties
 * @param {number} height
 * @param {number} scale Width for each satoshi
 */
function ribbons(parties, height, scale) {
  let stacked = (height - sum(parties) * scale) / 2;
  const paths = parties.map(({ value }, index) => {
    const width = Math.max(1, Number(value) * scale);
    const [start, end] = [(height - parties.length * ROW + ROW - width) / 2 + index * ROW, stacked];
    const [startFoot, endFoot] = [start + width, end + width];
    stacked += Number(value) * scale;
    const top = `M0 ${start}C50 ${start} 50 ${end} 100 ${end}`;
    return svg("path", { d: `${top}V${endFoot}C50 ${endFoot} 50 ${startFoot} 0 ${startFoot}Z` });
  });
  const box = { viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" };
  return svg("svg", box, paths);
}

/** @param {Counterparty[]} rows @param {string} unit */
export function flows(rows, unit) {
  const [payers, payees] = ["from", "to"].map((way) => rows.filter((row) => row.direction === way));
  const height = Math.max(2, payers.length, payees.length) * ROW;
  const largest = Math.max(1, ...rows.map(({ value }) => Number(value)));
  const scale = Math.min(
    (ROW * 0.8) / largest,
    (height * 0.6) / Math.max(1, sum(payers), sum(payees)),
  );

  /** @param {string} kind @param {string} name @param {Counterparty[]} parties */
  const side = (kind, name, parties) => {
    const items = parties.map(({ account, value, transaction_count, ...script }) =>
      h(
        "li",
        {},
        account ? accountLink(account, script) : h("span", {}, "Newly mined coins"),
        h(
          "span",
          {},
          amount(value, unit),
          muted(` in ${counted(transaction_count, "transaction")}`),
        ),
      ),
    );
    const list = h(
      "ul",
      { "aria-label": name },
      items.length > 0 ? items : h("li", {}, muted("Nobody")),
    );
    return h(
      "div",
      { class: `side ${kind}` },
      h("h3", {}, name),
      list,
      ribbons(parties, height, scale),
    );
  };
  const hub = h("div", { class: "hub" }, h("span", {}, "This address"));
  return h(
    "div",
    { class: "flows" },
    side("in", "Received from", payers),
    hub,
    side("out", "Paid to", payees),
  );
}
