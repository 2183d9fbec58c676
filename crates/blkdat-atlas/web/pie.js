// The languages as a pie.

/** @import { Measure } from "./data.js" */
/** @import { State } from "./state.js" */
import { atlas, ranked, UNKNOWN } from "./data.js";
import { byId, fill, svg } from "./dom.js";
import { amount, languageName, MEASURES, percent } from "./words.js";

/** The style sheet has `.slice-1` to this. Smaller languages share one colour. */
const COLOURS = 9;
const [INNER, OUTER, LABELS] = [88, 150, 162];
const SMALLEST_LABELLED = 0.03;

/**
 * The class that colours each language.
 * @param {Measure} measure
 */
export function sliceKinds(measure) {
  const known = ranked(atlas.languages, measure).filter(({ code }) => code !== UNKNOWN);
  const kinds = known.map(({ code }, rank) => [
    code,
    `slice-${rank < COLOURS ? rank + 1 : "rest"}`,
  ]);
  return new Map(/** @type {[string, string][]} */ ([...kinds, [UNKNOWN, "slice-unknown"]]));
}

/** @type {(turn: number, radius: number) => number[]} */
const around = (turn, radius) => [
  radius * Math.sin(2 * Math.PI * turn),
  -radius * Math.cos(2 * Math.PI * turn),
];

/**
 * Each rim is two arcs, since one cannot make a whole circle.
 * @param {number} start
 * @param {number} end
 */
function sector(start, end) {
  /** @type {(radius: number, sweep: number, to: number) => string} */
  const rim = (radius, sweep, to) =>
    [(start + end) / 2, to]
      .map((turn) => `A${radius},${radius} 0 0 ${sweep} ${around(turn, radius)}`)
      .join("");
  return `M${around(start, OUTER)}${rim(OUTER, 1, end)}L${around(end, INNER)}${rim(INNER, 0, start)}Z`;
}

/** @param {State} state */
export function drawPie({ measure, chosen }) {
  const parts = [];
  let start = 0;
  for (const [code, kind] of sliceKinds(measure)) {
    const share = atlas.languages.find((row) => row.code === code)?.[`${measure}_share`];
    if (!share) continue;
    const dimmed = chosen && chosen.code !== code ? " dimmed" : "";
    const d = sector(start, start + share);
    parts.push(svg("path", { d, class: kind + dimmed, "data-code": code }));
    if (share >= SMALLEST_LABELLED) {
      const [x, y] = around(start + share / 2, LABELS);
      const name = code === UNKNOWN ? "Unknown" : languageName(code);
      const place = { x, y: y * 1.03 + 4, "text-anchor": x < 0 ? "end" : "start" };
      parts.push(svg("text", place, `${name} `, svg("tspan", {}, percent(share))));
    }
    start += share;
  }
  const title = `${MEASURES[measure]} by language`;
  const pie = svg(
    "svg",
    { viewBox: "-280 -190 560 380", role: "img", "aria-label": title },
    ...parts,
    svg("text", { class: "total", y: 0 }, amount(atlas.world[measure])),
    svg("text", { class: "caption", y: 20 }, title),
  );
  fill(byId("pie"), pie);
}
