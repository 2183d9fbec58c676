// Values as inline elements.

import { h } from "../dom.js";
import { coins, number } from "../format.js";

/** Controls, direction overrides, zero-width characters and line separators. */
const UNSEEN = /([\p{Cc}\p{Cf}\p{Zl}\p{Zp}])/u;

/**
 * Text that anyone could have written. Characters that would hide, or reorder their neighbours,
 * are shown by their codes.
 * @param {string} text
 */
export function untrusted(text) {
  const element = h("bdi", { class: "untrusted", dir: "ltr" });
  for (const [index, part] of text.split(UNSEEN).entries()) {
    const code = () => part.codePointAt(0)?.toString(16).toUpperCase().padStart(2, "0");
    element.append(index % 2 === 0 ? part : h("span", { class: "code-point" }, code()));
  }
  return element;
}

/**
 * A message of the server or of the API's description, with `code` in backticks.
 * @param {string} text
 */
export function prose(text) {
  const sentence = text.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1));
  const parts = sentence.split(/`([^`]+)`/).map(untrusted);
  return parts.map((part, index) => (index % 2 === 0 ? part : h("code", {}, part)));
}

/** @param {import("../dom.js").Child} text */
export const muted = (text) => h("span", { class: "muted" }, text);

export const unknown = () => muted("unknown");

/**
 * An exact amount of coins, with its trailing zeros subdued.
 * @param {import("../format.js").Satoshis | null} satoshis
 * @param {string} [unit]
 */
export function amount(satoshis, unit) {
  if (satoshis === null) return unknown();
  const text = coins(satoshis);
  const zeros = text.search(/\.?0*$/);
  return h(
    "span",
    { class: "amount" },
    text.slice(0, zeros),
    h("span", { class: "zeros" }, text.slice(zeros)),
    unit && h("span", { class: "unit" }, ` ${unit}`),
  );
}

/**
 * An amount that comes in or goes out, told by its sign as well as its colour.
 * @param {bigint | null} satoshis
 */
export function change(satoshis) {
  if (!satoshis) return amount(satoshis);
  const gain = satoshis > 0n;
  return h("span", { class: gain ? "gain" : "loss" }, gain && "+", amount(satoshis));
}

/**
 * A hash or an address on one line, which loses its middle where there is no room.
 * @param {string} text
 * @param {string} href
 */
function clipped(text, href) {
  const halves = [text.slice(0, -7), text.slice(-7)].map((part) => h("span", {}, part));
  return h("a", { class: "clipped mono", href, title: text, "aria-label": text }, halves);
}

/** @param {number | null} height */
export const heightLink = (height) =>
  height === null ? muted("none") : h("a", { href: `/block/${height}` }, number(height));

/** @param {string} hash */
export const blockLink = (hash) => clipped(hash, `/block/${hash}`);

/** @param {string} txid @param {string} [text] */
export const transactionLink = (txid, text = txid) => clipped(text, `/transaction/${txid}`);

/**
 * An address, or the type and hex of a script that has none.
 * @param {string} account
 * @param {{address: string | null, script_type?: string | null}} script
 */
export function accountLink(account, { address, script_type }) {
  const text = address ?? account.replace(/^script:/, `${script_type ?? "script"}:`);
  return clipped(text, `/address/${account}`);
}

/**
 * A whole hash or address, with a button that copies it where the browser allows that.
 * @param {string} text
 */
export function copyable(text) {
  const button = h(
    "button",
    { class: "button small", type: "button", "aria-live": "polite" },
    "Copy",
  );
  button.addEventListener("click", async () => {
    const written = navigator.clipboard.writeText(text);
    button.textContent = await written.then(
      () => "Copied",
      () => "Not allowed",
    );
  });
  return h("span", { class: "copyable" }, h("code", {}, text), isSecureContext && button);
}
