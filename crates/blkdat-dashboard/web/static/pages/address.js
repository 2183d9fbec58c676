// An address: its totals, its main counterparties and its history.

import { csvUrl, get } from "../api.js";
import { flows } from "../charts/flows.js";
import { h } from "../dom.js";
import { counted, minute, number } from "../format.js";
import { badge, card, download, facts, figures, heading } from "../ui/layout.js";
import { listDownload, offsetIn, PAGE, pager, table } from "../ui/table.js";
import {
  amount,
  change,
  copyable,
  heightLink,
  prose,
  transactionLink,
  unknown,
} from "../ui/text.js";

/** @import {Page, View} from "../app.js" */

const PARTIES = 6;

/** @param {View} view */
async function counterparties({ id: address, status, signal }) {
  const path = "/api/address/{address}/counterparties";
  const {
    rows,
    transactions_read: read,
    transaction_count: all,
  } = await get(path, { address, limit: PARTIES }, signal);
  if (rows.length === 0) return null;
  const basis =
    read < all
      ? `its newest ${number(read)} of ${number(all)} transactions`
      : `its ${counted(all, "transaction")}`;
  const note = `In ${basis}. Each output is shared among its transaction's inputs by their value.`;
  const actions = download(csvUrl(path, { address, limit: PARTIES }), "the counterparties");
  return card({ title: "Main counterparties", note, actions }, flows(rows, status.unit));
}

/** @param {View} view */
async function transactions({ id: address, query, status, signal }) {
  const [path, offset] = /** @type {const} */ (["/api/address/{address}/history", offsetIn(query)]);
  const list = await get(path, { address, offset, limit: PAGE }, signal);
  const actions = listDownload(csvUrl(path, { address }), "the history", list.total, { offset });
  return card(
    { title: "History", note: `${counted(list.total, "transaction")}, newest first`, actions },
    table(
      list.rows,
      [
        ["Block", "", (each) => heightLink(each.height)],
        ["Time (UTC)", "extra", (each) => minute(each.time)],
        ["Transaction", "grow", (each) => transactionLink(each.txid)],
        [
          `Change (${status.unit})`,
          "end",
          ({ received, sent }) => change(sent === null ? null : BigInt(received) - BigInt(sent)),
        ],
      ],
      list.total === 0 ? "No transaction in the source pays this address." : undefined,
    ),
    pager(list),
  );
}

/** @param {View} view @returns {Promise<Page>} */
export async function address(view) {
  const { unit } = view.status;
  const totals = await get("/api/address/{address}", { address: view.id }, view.signal);
  const cards = await Promise.all([counterparties(view), transactions(view)]);
  const [kind, name] = totals.address
    ? ["Address", totals.address]
    : ["Script", totals.script_pubkey];
  return {
    title: `${kind} ${name.slice(0, 14)}…`,
    content: [
      heading([`${kind} `, badge(totals.script_type)], copyable(name)),
      totals.note
        ? h("p", { class: "caveat" }, h("strong", {}, "No totals. "), prose(totals.note))
        : figures(
            ["Balance", amount(totals.balance, unit)],
            ["Received", amount(totals.received, unit)],
            ["Sent", amount(totals.sent, unit)],
            ["Unspent outputs", totals.utxo_count === null ? unknown() : number(totals.utxo_count)],
          ),
      ...cards,
      card(
        { title: "Details" },
        facts(
          totals.first_height !== null && ["First block", heightLink(totals.first_height)],
          totals.last_height !== null && ["Last block", heightLink(totals.last_height)],
          ["Script", h("code", {}, totals.script_pubkey)],
        ),
      ),
    ],
  };
}
