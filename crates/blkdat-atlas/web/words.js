// Numbers and codes as people read them.

import { atlas, UNKNOWN } from "./data.js";

const COIN = 1e8;
const REGIONS = new Intl.DisplayNames("en", { type: "region" });
const TONGUES = new Intl.DisplayNames("en", { type: "language" });

export const UNIT = atlas.summary.is_test_network ? "tBTC" : "BTC";
export const MEASURES = { balance: "Balance", received: "Incoming", sent: "Outgoing" };

/** @param {string} code */
export function countryName(code) {
  return code === UNKNOWN ? "Unknown country" : (REGIONS.of(code) ?? code);
}

/** @param {string} code */
export function languageName(code) {
  return code === UNKNOWN ? "Unknown language" : (TONGUES.of(code) ?? code);
}

/**
 * Coins to four digits, or to the whole coin.
 * @param {number} satoshis
 */
export function coins(satoshis) {
  const whole = satoshis >= 1000 * COIN;
  const digits = whole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 };
  return (Math.round(satoshis) / COIN).toLocaleString("en", digits);
}

/** @param {number} satoshis */
export function shortCoins(satoshis) {
  return (satoshis / COIN).toLocaleString("en", {
    notation: "compact",
    maximumSignificantDigits: 2,
  });
}

/** @param {number | null} satoshis */
export function amount(satoshis) {
  return satoshis === null ? "–" : `${coins(satoshis)}\u00a0${UNIT}`;
}

/**
 * Never rounds a part to nothing or to the whole.
 * @param {number | null} share
 */
export function percent(share) {
  if (share === null) return "–";
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return share.toLocaleString("en", { style: "percent", maximumFractionDigits: 1 });
}

/**
 * @param {number} count
 * @param {string} one
 */
export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}
