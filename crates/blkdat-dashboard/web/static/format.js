// Numbers, amounts and times as text. Amounts never pass through floating point.

/** @typedef {number | string | bigint} Satoshis */

export const COIN = 100_000_000n;

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 2 });
const SIGNIFICANT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });
const COMPACT = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 4,
});
const CENTS = new Intl.NumberFormat("en-US", {
  minimumFractionDigits: 2,
  maximumFractionDigits: 2,
});

/** @param {number | bigint} value */
export const number = (value) => GROUPED.format(value);

/** For an axis: 1.5M. @param {number} value */
export const compact = (value) => (Math.abs(value) < 1e5 ? SIGNIFICANT : COMPACT).format(value);

/** A price or a ratio, which can be very small. @param {number} value */
export const decimal = (value) => (Math.abs(value) < 1 ? SIGNIFICANT : CENTS).format(value);

/** @param {number} value */
export const percent = (value) => `${value > 0 ? "+" : ""}${number(value)}%`.replace("-", "−");

/** @param {number} count @param {string} one @param {string} [many] */
export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

/** @param {number} value */
export const hex32 = (value) => `0x${(value >>> 0).toString(16).padStart(8, "0")}`;

/** Coins with all eight decimals. @param {Satoshis} satoshis */
export function coins(satoshis) {
  const signed = BigInt(satoshis);
  const size = signed < 0n ? -signed : signed;
  return `${signed < 0n ? "−" : ""}${number(size / COIN)}.${String(size % COIN).padStart(8, "0")}`;
}

/** Coins without needless zeros. @param {Satoshis} satoshis */
export const shortCoins = (satoshis) => coins(satoshis).replace(/\.?0*$/, "");

/** Coins as a field or a URL has them. @param {Satoshis} satoshis */
export const plainCoins = (satoshis) => shortCoins(satoshis).replaceAll(",", "");

/** Coins as a chart's coordinate, which is never shown as text. @param {Satoshis} satoshis */
export const roughCoins = (satoshis) => Number(satoshis) / Number(COIN);

/** The satoshis of a number of coins, or null if the text is not one. @param {string} text */
export function parseCoins(text) {
  const parts = /^(?=\.?\d)(\d*)(?:\.(\d{0,8}))?$/.exec(text.trim());
  return parts && BigInt(parts[1] + (parts[2] ?? "").padEnd(8, "0"));
}

/** @param {number | string} time Seconds since 1970, or RFC 3339 */
const iso = (time) => new Date(typeof time === "number" ? time * 1000 : time).toISOString();

/** @param {number | string} time */
export const date = (time) => iso(time).slice(0, 10);

/** @param {number | string} time */
export const clock = (time) => iso(time).slice(11, 19);

/** @param {number | string} time */
export const minute = (time) => `${date(time)} ${clock(time).slice(0, 5)}`;

/** @param {number | string} time */
export const dateTime = (time) => `${date(time)} ${clock(time)} UTC`;

/** A time as a URL has it. @param {number} time */
export const urlTime = (time) => `${iso(time).slice(0, 16)}Z`;
