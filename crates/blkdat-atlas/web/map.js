// The world map: countries, dots for those too small to see, and arcs for flows.

/** @import { Flow, Point } from "./data.js" */
/** @import { State } from "./state.js" */
/** @import { Geometry } from "./vendor/geo.js" */
import { Camera } from "./camera.js";
import { atlas, crossesBorder, embedded, flowsOf } from "./data.js";
import { byId, fill, html, svg } from "./dom.js";
import { shading } from "./shades.js";
import { feature, geoEqualEarth, geoPath } from "./vendor/geo.js";
import { amount, countryName } from "./words.js";

const WIDTH = 4000;
const MOST_ARCS = 40;
/** A country of fewer square pixels gets a dot. */
const SMALLEST_VISIBLE = 30;

const topology = embedded("world");
const countries = feature(topology, topology.objects.countries);
// Turned so that the edge runs through the Bering Strait, not through Siberia.
const outline = geoPath(geoEqualEarth().rotate([-11, 0]).fitWidth(WIDTH, countries));

/** @type {(geometry: Geometry) => Geometry} */
const mainland = (geometry) =>
  geometry.type === "MultiPolygon"
    ? { type: "Polygon", coordinates: geometry.coordinates[0] }
    : geometry;

const places = new Map(
  countries.features.map(({ id = "", geometry }) => {
    const d = geometry.type === "Point" ? "" : outline(geometry);
    const shape = svg("path", { d, "data-code": id });
    const main = mainland(geometry);
    return [id, { d, shape, centre: outline.centroid(main), area: outline.area(main) }];
  }),
);

const highlight = svg("path", { class: "chosen" });
const land = svg("g", { id: "land" }, ...[...places.values()].map(({ shape }) => shape), highlight);
const marks = svg("g", { id: "marks" });
const HELP = "World map. Arrow keys pan, plus and minus zoom. The list has the same figures.";
const surface = svg(
  "svg",
  { id: "map", tabindex: 0, role: "img", "aria-label": HELP },
  land,
  marks,
);
byId("frame").before(surface);

/** What is drawn anew at each zoom, so that it keeps its size on the screen. */
let drawMarks = () => {};
const camera = new Camera(surface, [WIDTH, outline.bounds(countries)[1][1]], () => {
  land.setAttribute("transform", `translate(${camera.toScreen([0, 0])}) scale(${camera.scale})`);
  drawMarks();
});

/** @param {string} code */
function screenPoint(code) {
  return camera.toScreen(places.get(code)?.centre ?? [0, 0]);
}

/**
 * An arrow that bends to its left, so that the two directions between a pair stay apart.
 * @param {Flow} flow
 * @param {number} largest
 */
function arc({ from, to, value }, largest) {
  const [[x0, y0], [x1, y1]] = [screenPoint(from), screenPoint(to)];
  const bend = [(x0 + x1) / 2 + (y1 - y0) / 4, (y0 + y1) / 2 - (x1 - x0) / 4];
  const reach = Math.hypot(x1 - bend[0], y1 - bend[1]) || 1;
  const [dx, dy] = [(x1 - bend[0]) / reach, (y1 - bend[1]) / reach];
  const width = (1 + 5 * Math.sqrt(value / largest)) * Math.min(1, 0.4 + camera.scale * 3);
  const head = Math.min(5 + 1.6 * width, reach);
  /** @type {(back: number, aside: number) => Point} */
  const nearTip = (back, aside) => [x1 - dx * back - dy * aside, y1 - dy * back + dx * aside];
  return svg(
    "g",
    { class: "arc" },
    svg("title", {}, `${countryName(from)} → ${countryName(to)}: ${amount(value)}`),
    svg("path", { d: `M${x0},${y0}Q${bend} ${nearTip(head, 0)}`, "stroke-width": width }),
    svg("polygon", {
      points: `${x1},${y1} ${nearTip(head, head / 2)} ${nearTip(head, -head / 2)}`,
    }),
  );
}

/** @param {Flow[]} flows */
function arcLegend(flows) {
  const widest = flows.length > 0 ? `The widest is ${amount(flows[0].value)}.` : "There are none.";
  return [
    html("h2", {}, flows.length === MOST_ARCS ? `The ${MOST_ARCS} largest flows` : "Flows"),
    html("p", {}, `Arrows point from payer to payee. ${widest}`),
  ];
}

/** @param {State} state */
export function drawMap({ view, measure, chosen }) {
  const { shade, legend } = shading(measure);
  const kinds = new Map(
    atlas.countries.map((row) => [row.code, view === "flows" ? "found" : shade(row[measure])]),
  );
  for (const [code, { shape }] of places) shape.setAttribute("class", kinds.get(code) ?? "absent");
  highlight.setAttribute("d", (chosen && places.get(chosen.code)?.d) ?? "");

  const flows = (view === "flows" ? flowsOf(chosen?.code ?? null) : [])
    .filter((flow) => crossesBorder(flow) && places.has(flow.from) && places.has(flow.to))
    .slice(0, MOST_ARCS);
  fill(byId("legend"), ...(view === "flows" ? arcLegend(flows) : legend));

  drawMarks = () => {
    const dots = [...kinds].map(([code, kind]) => {
      const area = places.get(code)?.area;
      if (area === undefined || area * camera.scale ** 2 >= SMALLEST_VISIBLE) return null;
      const [cx, cy] = screenPoint(code);
      const r = Math.min(5, 2 + camera.scale * 10) + (code === chosen?.code ? 2 : 0);
      return svg("circle", { cx, cy, r, class: kind, "data-code": code });
    });
    fill(marks, ...dots, ...flows.toReversed().map((flow) => arc(flow, flows[0].value)));
  };
  drawMarks();
}
