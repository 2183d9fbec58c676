// The parts that pages are made of.

import { h } from "../dom.js";
import { prose } from "./text.js";

/** @import {Child, Leaf} from "../dom.js" */
/** @import {Schemas} from "../api.js" */
/** @typedef {Schemas["Status"]["missing"][number]["what"]} Missing */

/** @param {Child} title @param {Child} [lead] @param {Child} [actions] */
export function heading(title, lead, actions) {
  const words = h("div", {}, h("h1", {}, title), lead && h("div", { class: "lead" }, lead));
  return h(
    "header",
    { class: "heading" },
    words,
    actions && h("div", { class: "actions" }, actions),
  );
}

/**
 * @param {{title: string, note?: Child, actions?: Child}} head
 * @param {...Child} body
 */
export function card({ title, note, actions }, ...body) {
  const words = h("div", {}, h("h2", {}, title), note && h("p", { class: "note" }, note));
  const head = h("header", {}, words, actions && h("div", { class: "actions" }, actions));
  return h("section", { class: "card", "aria-label": title }, head, ...body);
}

/** Cards side by side, or one below the other on a phone. @param {string} kind @param {...Child} cards */
export const row = (kind, ...cards) => h("div", { class: `row ${kind}` }, ...cards);

/** @typedef {[name: string, value: Child] | false} Entry */

/** @param {string} kind @param {Entry[]} entries */
function pairs(kind, entries) {
  const items = entries.map(
    (entry) => entry && h("div", {}, h("dt", {}, entry[0]), h("dd", {}, entry[1])),
  );
  return h("dl", { class: kind }, items);
}

/** A page's main figures, large. @param {...Entry} entries */
export const figures = (...entries) => pairs("figures", entries);

/** Names and values, one to a line. @param {...Entry} entries */
export const facts = (...entries) => pairs("facts", entries);

/** @param {Child} text */
export const badge = (text) => h("span", { class: "badge" }, text);

/** A link that looks like a button, or its disabled likeness. @param {string} text @param {string | false | null} href */
export const linkButton = (text, href) =>
  h("a", { class: "button", href, role: "link", "aria-disabled": !href && "true" }, text);

/**
 * Links of which one is the present view.
 * @param {string} name
 * @param {{text: string, href: string | false, current: boolean, label?: string}[]} choices
 * @param {"segments" | "tabs"} [kind]
 */
export function choice(name, choices, kind = "segments") {
  const links = choices.map(({ text, href, current, label }) => {
    const state = { "aria-current": current && "true", "aria-disabled": !href && "true" };
    return h("a", { href, role: "link", title: label, ...state }, text);
  });
  return h("nav", { class: kind, "aria-label": name }, links);
}

/** @param {string} href @param {string} what @param {string} [text] */
export const download = (href, what, text = "CSV") =>
  h(
    "a",
    { class: "button small download", href, download: true, "aria-label": `${text} of ${what}` },
    text,
  );

/** Stands where content would be. @param {Leaf} title @param {string} message @param {Leaf[]} [actions] */
export function notice(title, message, actions) {
  const buttons = actions && h("div", { class: "actions" }, actions);
  return h("section", { class: "card notice" }, title, h("p", {}, prose(message)), buttons);
}

/** @type {Record<Missing, string>} */
const LACKS = {
  prices: "No prices",
  live: "No node",
  atlas: "No atlas",
  history: "No balances",
  spent_outputs: "Some fees are unknown",
  updates: "Not taking in new blocks",
};

/** The server's sentence on how to supply something, if it is missing. @param {Schemas["Status"]} status @param {Missing} kind */
export function missing(status, kind) {
  const lack = status.missing.find(({ what }) => what === kind);
  return lack && notice(h("h2", {}, LACKS[kind]), lack.message);
}

/** As `missing`, on one line above content that is there. @param {Schemas["Status"]} status @param {...Missing} kinds */
export function caveats(status, ...kinds) {
  return status.missing
    .filter(({ what }) => kinds.includes(what))
    .map(({ what, message }) =>
      h("p", { class: "caveat" }, h("strong", {}, `${LACKS[what]}. `), prose(message)),
    );
}
