// The figures that the report embeds in the page.

/** @typedef {"balance" | "received" | "sent"} Measure */
/** @typedef {Record<Measure, number>} Amounts */
/** @typedef {[number, number]} Point */

/**
 * A row of the countries or languages table, or the world.
 * @typedef {Amounts
 *   & Record<`${Measure}_${"share" | "mean" | "median" | "largest_share"}`, number | null>
 *   & { country?: string | null, language?: string | null }
 *   & { address_count: number, page_count: number }} Totals
 */

/**
 * @typedef {object} Mention
 * @property {string} url
 * @property {boolean} is_cut Whether the URL was too long to keep whole.
 * @property {string | null} method
 * @property {string | null} country_source
 * @property {string | null} context
 */

/**
 * An address's part in one country or language.
 * @typedef {Amounts
 *   & { address: string, shared_with: number, page_count: number, pages: Mention[] }} Holding
 */

/** @typedef {Totals & { code: string, addresses: Holding[] }} Group */
/** @typedef {{ from: string, to: string, value: number }} Flow */

/**
 * @typedef {object} Summary
 * @property {string} network
 * @property {boolean} is_test_network
 * @property {number} height
 * @property {string} block_hash
 * @property {number} block_time
 * @property {number} max_addresses
 * @property {string[] | null} country_sources
 * @property {number} list_pages
 * @property {number} list_addresses
 * @property {{ to_found: number, through_large_transactions: number }} spending
 */

/**
 * @typedef {object} Atlas
 * @property {Summary} summary
 * @property {Totals} world
 * @property {Group[]} countries
 * @property {Group[]} languages
 * @property {Flow[]} flows The largest first.
 * @property {number} flow_count
 * @property {{ addresses: number, pages: number }} caps
 */

/** The code of the group that has no country, or no language. */
export const UNKNOWN = "unknown";

/** @param {string} id */
export function embedded(id) {
  return JSON.parse(document.getElementById(id)?.textContent ?? "");
}

/** @type {Atlas} */
export const atlas = embedded("atlas");

/**
 * The largest first.
 * @template {Amounts} T
 * @param {T[]} rows
 * @param {Measure} measure
 */
export function ranked(rows, measure) {
  return rows.toSorted((a, b) => b[measure] - a[measure]);
}

/**
 * The flows from or to a country, or all of them.
 * @param {string | null} code
 */
export function flowsOf(code) {
  return atlas.flows.filter(({ from, to }) => code === null || from === code || to === code);
}

/** @param {Flow} flow */
export function crossesBorder({ from, to }) {
  return from !== to && from !== UNKNOWN && to !== UNKNOWN;
}
