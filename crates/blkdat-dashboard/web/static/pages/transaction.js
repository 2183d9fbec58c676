// A transaction, with what it spends beside what it pays.

import { csvUrl, get } from "../api.js";
import { h } from "../dom.js";
import { counted, dateTime, hex32, number } from "../format.js";
import { badge, card, facts, figures, heading, row } from "../ui/layout.js";
import { listDownload, offsetIn, PAGE, pager } from "../ui/table.js";
import {
  accountLink,
  amount,
  copyable,
  heightLink,
  muted,
  transactionLink,
  unknown,
  untrusted,
} from "../ui/text.js";

/** @import {Schemas} from "../api.js" */
/** @import {Page, View} from "../app.js" */
/** @import {Child} from "../dom.js" */
/** @import {Entry} from "../ui/layout.js" */

/** Lock times from here on are times, and below it heights. */
const FIRST_LOCK_TIME = 500_000_000;

/** @param {string} name @param {string | null} text @returns {Entry} */
const written = (name, text) =>
  text !== null && text !== "" && [name, h("code", {}, untrusted(text))];

/**
 * @param {{index: number, who: Child, value: Child, kind: string | null}} head
 * @param {Entry[]} shown
 * @param {Entry[]} folded
 */
function entry({ index, who, value, kind }, shown, folded) {
  const scripts = h("details", {}, h("summary", {}, kind ?? "script"), facts(...folded));
  const top = h("div", { class: "party" }, h("div", {}, who), value);
  return h(
    "li",
    {},
    muted(String(index)),
    h("div", {}, top, shown.some(Boolean) && facts(...shown), scripts),
  );
}

/** @param {Schemas["Input"]} input @param {Schemas["Transaction"]} transaction */
function inputEntry(input, { is_coinbase, coinbase_text }) {
  const { account, script_type: kind, spent_txid: txid } = input;
  const nobody = is_coinbase
    ? "Coinbase: new coins and fees"
    : muted("An output from outside the source");
  const who = account ? accountLink(account, input) : nobody;
  return entry(
    { index: input.input_index, who, value: !is_coinbase && amount(input.value), kind },
    [
      txid !== null && ["Spends", transactionLink(txid, `${txid}:${input.spent_output_index}`)],
      written("Text", coinbase_text),
    ],
    [
      written("Spent script", input.script_pubkey),
      written("Script", input.script_sig),
      written("Witness", input.witness.map((item) => item || "(empty)").join(" ")),
      written("Sequence", hex32(input.sequence)),
    ],
  );
}

/** @param {Schemas["Output"]} output */
function outputEntry(output) {
  const { account, script_type: kind } = output;
  const who = account ? accountLink(account, output) : "Unspendable";
  return entry(
    { index: output.output_index, who, value: amount(output.value), kind },
    [
      written("Text", output.text),
      written("Operation", output.name_operation),
      written("Name", output.name),
      written("Value", output.name_value),
    ],
    [written("Script", output.script_pubkey)],
  );
}

/** @param {Schemas["Transaction"]} transaction */
function details({
  height,
  time,
  first_seen,
  tx_index,
  size,
  vsize,
  weight,
  version,
  lock_time,
  wtxid,
}) {
  return facts(
    height !== null && ["Block", [heightLink(height), muted(`, at position ${tx_index}`)]],
    time !== null && ["Time", dateTime(time)],
    first_seen !== null && ["First seen", dateTime(first_seen)],
    ["Size", `${number(size)} bytes, ${number(vsize)} virtual`],
    ["Weight", number(weight)],
    ["Version", String(version)],
    ["Lock time", lock_time < FIRST_LOCK_TIME ? number(lock_time) : dateTime(lock_time)],
    written("Witness id", wtxid),
  );
}

/** @param {View} view @returns {Promise<Page>} */
export async function transaction({ id: txid, query, status: { unit }, signal }) {
  const [inputsAt, outputsAt] = [offsetIn(query, "inputs"), offsetIn(query, "outputs")];
  const transaction = await get("/api/transaction/{txid}", { txid, limit: 1 }, signal);
  const [inputs, outputs] = await Promise.all([
    get("/api/transaction/{txid}/inputs", { txid, offset: inputsAt, limit: PAGE }, signal),
    get("/api/transaction/{txid}/outputs", { txid, offset: outputsAt, limit: PAGE }, signal),
  ]);

  /**
   * @param {"inputs" | "outputs"} name
   * @param {string} title
   * @param {{total: number, offset: number}} list
   * @param {HTMLElement[]} entries
   */
  const side = (name, title, list, entries) => {
    const csv = csvUrl(`/api/transaction/{txid}/${name}`, { txid });
    const actions = listDownload(csv, `the ${name}`, list.total, { offset: list.offset });
    const note = `${counted(list.total, name.slice(0, -1))}, in ${unit}`;
    return card(
      { title, note, actions },
      h("ol", { class: "entries" }, entries),
      pager(list, name),
    );
  };
  const { confirmations, fee, vsize, is_coinbase } = transaction;
  const state = confirmations > 0 ? counted(confirmations, "confirmation") : "In the mempool";
  const feeRate = () => [number(Number(fee) / vsize), h("span", { class: "unit" }, " sat/vB")];
  return {
    title: `Transaction ${transaction.txid.slice(0, 10)}…`,
    content: [
      heading(["Transaction ", badge(state)], copyable(transaction.txid)),
      figures(
        !is_coinbase && ["Spent", amount(transaction.input_value, unit)],
        ["Paid out", amount(transaction.output_value, unit)],
        !is_coinbase && ["Fee", amount(fee, unit)],
        !is_coinbase && ["Fee rate", fee === null ? unknown() : feeRate()],
      ),
      row(
        "halves",
        side(
          "inputs",
          "Inputs",
          inputs,
          inputs.rows.map((input) => inputEntry(input, transaction)),
        ),
        side("outputs", "Outputs", outputs, outputs.rows.map(outputEntry)),
      ),
      card({ title: "Details" }, details(transaction)),
    ],
  };
}
