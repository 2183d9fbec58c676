// The lists and figures beside the map.

/** @import { Flow, Group, Measure, Totals } from "./data.js" */
/** @import { State } from "./state.js" */
import { addressList } from "./addresses.js";
import { atlas, crossesBorder, flowsOf, ranked, UNKNOWN } from "./data.js";
import { byId, fill, html } from "./dom.js";
import { sliceKinds } from "./pie.js";
import { shading } from "./shades.js";
import { linkTo } from "./state.js";
import { amount, coins, counted, countryName, MEASURES, percent, UNIT } from "./words.js";

/** @type {(share: number, kind: string) => HTMLElement} */
function bar(share, kind) {
  const filled = html("i", { class: kind });
  filled.style.width = `${100 * share}%`;
  return html("span", { class: "bar" }, filled);
}

/** @type {(title: string, value: number, note: string) => HTMLElement[]} */
const headline = (title, value, note) => [
  html("h2", {}, title),
  html("p", { class: "figure" }, coins(value), html("small", {}, ` ${UNIT}`)),
  html("p", { class: "note" }, note),
];

/** @type {(totals: Totals, measure: Measure) => HTMLElement} */
function statistics(totals, measure) {
  const entries = Object.entries({
    Mean: amount(totals[`${measure}_mean`]),
    Median: amount(totals[`${measure}_median`]),
    "Largest address": percent(totals[`${measure}_largest_share`]),
  });
  const items = entries.map(([name, value]) =>
    html("div", {}, html("dt", {}, name), html("dd", {}, value)),
  );
  return html("dl", {}, ...items);
}

/** @param {Totals} totals */
function reach({ address_count, page_count }) {
  return `${counted(address_count, "address", "addresses")} on ${counted(page_count, "page")}`;
}

/** @param {State} state */
function ranking({ view, measure, groups, nameOf }) {
  const rows = ranked(groups, measure);
  const [{ shade }, slices] = [shading(measure), sliceKinds(measure)];
  /** @param {Group} group */
  const item = (group) => {
    const { code, address_count, [measure]: value } = group;
    const kind = view === "languages" || code === UNKNOWN ? slices.get(code) : shade(value);
    const largest = address_count > 1 && value > 0 && group[`${measure}_largest_share`];
    const addresses = counted(address_count, "address", "addresses");
    const link = html(
      "a",
      { class: "row", href: linkTo({ of: code }) },
      html("span", {}, nameOf(code)),
      html("b", {}, coins(value)),
      bar(value / (rows[0][measure] || 1), kind ?? ""),
      html("small", {}, addresses, largest ? `, ${percent(largest)} in the largest` : null),
      html("small", {}, percent(group[`${measure}_share`])),
    );
    return html("li", {}, link);
  };
  const unknown = groups.find(({ code }) => code === UNKNOWN)?.[`${measure}_share`];
  const lacks = view === "languages" ? "language" : "country";
  const note = reach(atlas.world) + (unknown ? `; ${percent(unknown)} has no ${lacks}` : "");
  return [
    ...headline(`${MEASURES[measure]} of all found addresses`, atlas.world[measure], note),
    statistics(atlas.world, measure),
    html("ol", { id: "ranking" }, ...rows.map(item)),
  ];
}

/** @type {(group: Group, state: State) => HTMLElement[]} */
function details(group, state) {
  const { measure, nameOf } = state;
  const note = `${percent(group[`${measure}_share`])} of the world; ${reach(group)}`;
  return [
    ...headline(`${nameOf(group.code)}: ${MEASURES[measure].toLowerCase()}`, group[measure], note),
    statistics(group, measure),
    ...addressList(group, state),
  ];
}

/** @param {State} state */
function flowLists({ chosen }) {
  const flows = flowsOf(chosen?.code ?? null);
  /** @param {Flow} flow */
  const item = ({ from, to, value }) => {
    const name =
      from === to ? `Within ${countryName(from)}` : [from, to].map(countryName).join(" → ");
    const parts = [html("span", {}, name), html("b", {}, coins(value))];
    return html("li", { class: "row" }, ...parts, bar(value / flows[0].value, "flow"));
  };
  /** @type {(title: string, some: Flow[]) => HTMLElement[]} */
  const list = (title, some) =>
    some.length > 0
      ? [html("h3", {}, title), html("ol", { class: "flows" }, ...some.map(item))]
      : [];

  const { to_found, through_large_transactions: untraced } = atlas.summary.spending;
  const notes = [
    !chosen && `Of ${amount(atlas.world.sent)} that they sent in all.`,
    !chosen && untraced > 0 && `${amount(untraced)} went into transactions too large to trace.`,
    atlas.flow_count > atlas.flows.length &&
      `Only the world's ${counted(atlas.flows.length, "largest flow")} are listed; flows.parquet has all.`,
  ];
  const title = chosen ? `${countryName(chosen.code)}: flows` : "Paid between found addresses";
  const total = chosen ? flows.reduce((sum, { value }) => sum + value, 0) : to_found;
  return [
    ...headline(title, total, notes.filter(Boolean).join(" ")),
    ...list("Across borders", flows.filter(crossesBorder)),
    ...list(
      "Within a country, or with an unknown end",
      flows.filter((flow) => !crossesBorder(flow)),
    ),
  ];
}

function method() {
  const { summary, caps } = atlas;
  const paragraphs = [
    `Left out: ${counted(summary.list_pages, "page")} with more than ${summary.max_addresses} addresses, and ${counted(summary.list_addresses, "address", "addresses")} seen only there.`,
    "An address seen in several countries or languages is divided among them by its number of pages. It is unknown only if none of its pages has one. Incoming and outgoing include change.",
    summary.country_sources && `Countries are from: ${summary.country_sources.join(", ")}.`,
    `This page lists the ${caps.addresses} largest addresses of each country and language, with ${caps.pages} pages each. The report's tables have every address.`,
    "Made with blkdat. Borders are Natural Earth's, by way of world-atlas, and drawn with d3-geo.",
  ];
  return html("footer", {}, ...paragraphs.map((text) => text && html("p", {}, text)));
}

/** @param {State} state */
export function drawPanel(state) {
  const { view, chosen } = state;
  const all = view === "languages" ? "← All languages" : "← All countries";
  const back = chosen && html("a", { class: "back", href: linkTo({ of: null }) }, all);
  const body =
    view === "flows" ? flowLists(state) : chosen ? details(chosen, state) : ranking(state);
  const panel = byId("panel");
  // The link that was followed is about to go, and would take the keyboard's place with it.
  if (panel.contains(document.activeElement)) panel.focus();
  fill(panel, back, ...body, method()).scrollTo(0, 0);
}
