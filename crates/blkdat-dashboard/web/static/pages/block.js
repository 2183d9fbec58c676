// A block and its transactions.

import { csvUrl, get } from "../api.js";
import { h } from "../dom.js";
import { counted, dateTime, decimal, hex32, number } from "../format.js";
import { badge, card, facts, figures, heading, linkButton } from "../ui/layout.js";
import { listDownload, offsetIn, PAGE, pager, table } from "../ui/table.js";
import {
  amount,
  blockLink,
  copyable,
  muted,
  transactionLink,
  unknown,
  untrusted,
} from "../ui/text.js";

/** @import {Page, View} from "../app.js" */

/** @param {import("../api.js").Schemas["Block"]} block @param {string} unit */
function details(block, unit) {
  const code = (/** @type {string | Node} */ text) => h("code", {}, text);
  return facts(
    ["Time", dateTime(block.time)],
    ["Median time", block.median_time ? dateTime(block.median_time) : unknown()],
    ["Size", `${number(block.size)} bytes, ${number(block.stripped_size)} without witnesses`],
    ["Weight", number(block.weight)],
    ["Inputs, outputs", `${number(block.input_count)}, ${number(block.output_count)}`],
    ["Subsidy", amount(block.subsidy, unit)],
    ["Difficulty", decimal(block.difficulty)],
    ["Chain work", block.chainwork ? code(block.chainwork.replace(/^0*/, "0x")) : unknown()],
    ["Version, bits", code(`${hex32(block.version)}, ${hex32(block.bits)}`)],
    ["Nonce", code(String(block.nonce))],
    [
      "Previous block",
      block.has_previous ? blockLink(block.previous_block_hash) : muted("not in the source"),
    ],
    [
      "Next block",
      block.next_block_hash ? blockLink(block.next_block_hash) : muted("not in the source"),
    ],
    ["Merkle root", code(block.merkle_root)],
    ["Coinbase text", code(untrusted(block.coinbase_text))],
  );
}

/** @param {View} view @returns {Promise<Page>} */
export async function block({ id, query, status: { unit }, signal }) {
  const offset = offsetIn(query);
  const block = await get("/api/block/{block}", { block: id }, signal);
  // By hash, so that a reorganisation cannot put another block's transactions under this header.
  const which = { block: block.block_hash };
  const list = await get(
    "/api/block/{block}/transactions",
    { ...which, offset, limit: PAGE },
    signal,
  );
  const title = `Block ${number(block.height)}`;
  const csv = csvUrl("/api/block/{block}/transactions", which);
  return {
    title,
    content: [
      heading(
        [title, " ", badge(counted(block.confirmations, "confirmation"))],
        copyable(block.block_hash),
        [
          linkButton("Previous block", block.has_previous && `/block/${block.height - 1}`),
          linkButton("Next block", block.next_block_hash && `/block/${block.height + 1}`),
        ],
      ),
      figures(
        ["Transactions", number(block.transaction_count)],
        ["Size", [number(block.size), h("span", { class: "unit" }, " bytes")]],
        ["Paid out", amount(block.output_value, unit)],
        ["Fees", amount(block.fees, unit)],
      ),
      card({ title: "Details" }, details(block, unit)),
      card(
        {
          title: "Transactions",
          actions: listDownload(csv, "the transactions", list.total, { offset }),
        },
        table(list.rows, [
          ["#", "end extra", (_, index) => muted(number(offset + index))],
          ["Transaction", "grow", (each) => transactionLink(each.txid)],
          ["Inputs", "end extra", (each) => number(each.input_count)],
          ["Outputs", "end extra", (each) => number(each.output_count)],
          [
            `Fee (${unit})`,
            "end extra",
            (each) => (each.is_coinbase ? badge("coinbase") : amount(each.fee)),
          ],
          [`Paid out (${unit})`, "end", (each) => amount(each.output_value)],
        ]),
        pager(list),
      ),
    ],
  };
}
