// What the page shows. It lives in the URL's fragment, so it can be linked to and gone back to.

/** @import { Group, Measure } from "./data.js" */
import { atlas } from "./data.js";
import { countryName, languageName } from "./words.js";

/**
 * @typedef {object} State
 * @property {"map" | "flows" | "languages"} view
 * @property {Measure} measure
 * @property {Group[]} groups The view's countries or languages.
 * @property {Group | null} chosen
 * @property {(code: string) => string} nameOf
 */

/** @returns {State} */
export function currentState() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  /** @type {<const T extends string>(name: string, values: [T, ...T[]]) => T} */
  const oneOf = (name, values) => values.find((value) => value === fragment.get(name)) ?? values[0];
  const view = oneOf("view", ["map", "flows", "languages"]);
  const groups = view === "languages" ? atlas.languages : atlas.countries;
  return {
    view,
    measure: oneOf("measure", ["balance", "received", "sent"]),
    groups,
    chosen: groups.find(({ code }) => code === fragment.get("of")) ?? null,
    nameOf: view === "languages" ? languageName : countryName,
  };
}

/**
 * The fragment with some of its parts changed; null removes one.
 * @param {Record<string, string | null>} changes
 */
export function linkTo(changes) {
  const fragment = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) fragment.delete(name);
    else fragment.set(name, value);
  }
  return `#${fragment}`;
}
