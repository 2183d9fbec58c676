// The map's classes of colour, and their legend.

/** @import { Measure } from "./data.js" */
import { atlas, UNKNOWN } from "./data.js";
import { html } from "./dom.js";
import { MEASURES, shortCoins, UNIT } from "./words.js";

/** The style sheet has `.shade-1` to this. */
const SHADES = 6;
/** Dust must not stretch the scale: it reaches this far below the largest value at most. */
const WIDEST_RATIO = 1e6;

/**
 * The nearest of 1, 2 and 5 times a power of ten.
 * @param {number} value
 */
function roundNumber(value) {
  const third = Math.round(3 * Math.log10(value));
  return [1, 2, 5][third % 3] * 10 ** Math.floor(third / 3);
}

/**
 * Classes that are about evenly spaced on a logarithmic scale.
 * @param {Measure} measure
 */
export function shading(measure) {
  const known = atlas.countries.filter((country) => country.code !== UNKNOWN);
  const values = known.map((country) => country[measure]).filter((value) => value > 0);
  const most = Math.max(1, ...values);
  const least = Math.max(Math.min(most, ...values), most / WIDEST_RATIO);
  const steps = Array.from({ length: SHADES - 1 }, (_, step) =>
    roundNumber(least * (most / least) ** ((step + 1) / SHADES)),
  );
  const bounds = [...new Set(steps)].filter((bound) => bound > least && bound <= most);
  /** @param {number} value */
  const shade = (value) =>
    value === 0 ? "shade-0" : `shade-${SHADES - bounds.filter((bound) => value < bound).length}`;

  /** @type {(kind: string, label: string) => HTMLElement} */
  const key = (kind, label) => html("li", {}, html("i", { class: kind }), html("span", {}, label));
  const ramp = bounds.map((bound) => key(shade(bound), shortCoins(bound)));
  const legend = [
    html("h2", {}, `${MEASURES[measure]}, ${UNIT}`),
    html("ul", { class: "keys" }, key("absent", "no address"), key("shade-0", "0")),
    html("ul", { class: "ramp" }, key(shade(least), ">0"), ...ramp),
  ];
  return { shade, legend };
}
